"""Alerts, hooks and pings. Each is queued in the transaction that makes it owed, and sent by the courier."""

import json
from enum import StrEnum
from typing import TypedDict

from px0.state.database import Database
from px0.state.runs import Plan


class Kind(StrEnum):
    ALERT = "alert"
    PING = "ping"
    PAUSE = "on_failure.pause_after"
    FAILURE_RUN = "on_failure.run"
    SUCCESS_RUN = "on_success.run"
    SUCCESS_NOTIFY = "on_success.notify"
    SUCCESS_WEBHOOK = "on_success.webhook"
    SUCCESS_CREATE = "on_success.create"


class Payload(TypedDict, total=False):
    """An alert has a title and a body; any other kind has the plan of the run that it follows."""

    title: str
    body: str
    plan: Plan


def queue(
    db: Database, kind: Kind, workflow: str | None, run: str | None, payload: Payload, now: float
) -> None:
    db.write(
        "INSERT INTO deliveries (workflow, run, kind, payload, created_at, next_at) VALUES (?, ?, ?, ?, ?, ?)",
        *(workflow, run, kind, json.dumps(payload), now, now),
    )


def alert(db: Database, workflow: str | None, run: str | None, title: str, body: str, now: float) -> None:
    """With no workflow, it is about the store as a whole."""
    queue(db, Kind.ALERT, workflow, run, {"title": title, "body": body}, now)


def next_due(db: Database) -> float | None:
    due: float | None = db.value("SELECT min(next_at) FROM deliveries WHERE next_at IS NOT NULL")
    return due
