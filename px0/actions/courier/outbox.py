"""The deliveries that are owed: taking one, and recording what became of it."""

import json
from typing import NamedTuple

from px0.durations import DAY, HOUR, MINUTE
from px0.run.runfiles import Report
from px0.state.database import Database
from px0.state.deliveries import Kind, Payload

LEASE = 2 * MINUTE
"""How long the tick leaves a delivery alone once a courier has it in hand."""
BACKOFF = (30, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR)
RETRY_FOR = DAY
COMMANDS = (Kind.SUCCESS_RUN, Kind.FAILURE_RUN)
"""Nobody knows what a second run of these would do."""


class Delivery(NamedTuple):
    id: int
    kind: str
    workflow: str | None
    run: str | None
    created_at: float
    next_at: float
    tries: int

    def is_due(self, now: float) -> bool:
        """One that was never tried is only waiting for its turn."""
        return not self.tries or self.next_at <= now


def owed(db: Database) -> list[Delivery]:
    """Oldest first."""
    columns = ", ".join(Delivery._fields)
    return sorted(map(Delivery._make, db.rows(f"SELECT {columns} FROM deliveries WHERE next_at IS NOT NULL")))


def claim(db: Database, deliveries: list[Delivery], now: float) -> dict[Delivery, Payload]:
    """Lease them all; or none, if another courier has seen to one since they were read."""
    unchanged = "id = ? AND tries = ? AND next_at IS NOT NULL"
    with db.transaction():
        payloads = [
            db.value(f"SELECT payload FROM deliveries WHERE {unchanged}", d.id, d.tries) for d in deliveries
        ]
        if not all(payloads):
            return {}
        db.write_many(
            f"UPDATE deliveries SET tries = tries + 1, next_at = ? WHERE {unchanged}",
            [(now + LEASE, delivery.id, delivery.tries) for delivery in deliveries],
        )
    return dict(zip(deliveries, map(json.loads, payloads), strict=True))


def put_off(db: Database, deliveries: list[Delivery], until: float, now: float) -> None:
    """Keep the tick from starting couriers for those that must wait."""
    if rows := [(until, delivery.id, now) for delivery in deliveries if delivery.next_at <= now]:
        db.write_many("UPDATE deliveries SET next_at = ? WHERE id = ? AND next_at <= ?", rows)


def close(db: Database, delivery: Delivery, error: str | None = None) -> None:
    """Delivered, or with an error given up. The payload goes, as it holds secrets."""
    db.write(
        "UPDATE deliveries SET next_at = NULL, payload = '{}', error = ?, tries = max(tries, 1) WHERE id = ?",
        *(error, delivery.id),
    )


def fail(db: Database, delivery: Delivery, report: Report, now: float) -> float | None:
    """Returns the wait until its next try, if there is to be one."""
    wait = max(BACKOFF[min(delivery.tries, len(BACKOFF) - 1)], report.get("retry_after", 0))
    if report.get("permanent") or delivery.kind in COMMANDS or now + wait > delivery.created_at + RETRY_FOR:
        close(db, delivery, report["error"])
        return None
    db.write(
        "UPDATE deliveries SET next_at = ?, error = ? WHERE id = ?", now + wait, report["error"], delivery.id
    )
    return wait
