"""Running the steps in turn, each in a process of its own, so that one's trouble costs only itself."""

import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypedDict

from px0 import chores, journal
from px0.config import Config, load_config
from px0.daemon.recovery import open_state
from px0.durations import HOUR, MINUTE, spell
from px0.errors import Px0Error
from px0.locks import is_held, locked
from px0.nightly.step import Mode, Outcome, StepStatus, skipped
from px0.process import capture
from px0.store import Store

TIMEOUTS = {
    "checkpoint": 10 * MINUTE,
    "ingest": HOUR,
    "reindex": 30 * MINUTE,
    "retention": HOUR,
    "archive": 10 * MINUTE,
    "backup": 30 * MINUTE,
    "update_check": MINUTE,
}
"""Every step, in order. Each is the module of that name, with a `run(night) -> Outcome`."""
_HAVE_A_DRY_RUN = ("retention", "archive")


class Step(NamedTuple):
    name: str
    argv: Sequence[str]
    timeout: float


class StepRecord(TypedDict):
    """A step in the state's `nightly_report`."""

    name: str
    status: str
    detail: str
    at: float
    took: float


def steps_for(store: Store, mode: Mode) -> list[Step]:
    return [Step(name, store.command("px0.nightly", name, mode), limit) for name, limit in TIMEOUTS.items()]


def is_going(store: Store) -> bool:
    return is_held(store.locks / "nightly")


def run(
    store: Store, steps: Sequence[Step], on_step: Callable[[StepRecord], object] = lambda _: None
) -> list[StepRecord]:
    """Waits for any housekeeping under way. The report is saved step by step."""
    records = []
    with locked(store.locks / "nightly"):
        for step in steps:
            records.append(record := _attempt(store, step))
            _save(store, record)
            on_step(record)
    journal.record(store, "nightly", summary(records))
    return records


def rehearse(
    store: Store, steps: Sequence[Step], on_step: Callable[[StepRecord], object]
) -> list[StepRecord]:
    """Changes nothing, the report included."""
    records = []
    for step in steps:
        if step.name in _HAVE_A_DRY_RUN:
            records.append(_attempt(store, step))
        else:
            records.append(_record(store, step, skipped("it has no dry run"), time.monotonic()))
        on_step(records[-1])
    return records


def summary(records: list[StepRecord]) -> str:
    counts = [f"{sum(r['status'] == status for r in records)} {status}" for status in StepStatus]
    failures = [f"{r['name']}: {r['detail']}" for r in records if r["status"] == StepStatus.FAILED]
    return "; ".join([", ".join(counts), *failures])


def _attempt(store: Store, step: Step) -> StepRecord:
    began = time.monotonic()
    try:
        answer = capture(step.argv, timeout=step.timeout, cwd="/")
        if answer.failure:
            raise Px0Error(f"timed out after {spell(step.timeout)}" if answer.timed_out else answer.failure)
        outcome = Outcome(*json.loads(answer.stdout))
    except Px0Error as error:
        outcome = Outcome(str(error), StepStatus.FAILED)
    except ValueError:
        outcome = Outcome("ended without an answer", StepStatus.FAILED)
    return _record(store, step, outcome, began)


def _record(store: Store, step: Step, outcome: Outcome, began: float) -> StepRecord:
    from px0.workflow.secrets import masker_for

    config = Config()
    with suppress(Px0Error):
        config = load_config(store)
    detail = " ".join(masker_for(store, config).text(outcome.detail).split())[:1000]
    return StepRecord(
        name=step.name,
        status=outcome.status,
        detail=detail.encode(errors="replace").decode(),
        at=time.time(),
        took=round(time.monotonic() - began, 3),
    )


def _save(store: Store, record: StepRecord) -> None:
    # A full disk must not keep retention from making room. The state is opened anew, as `backup` may replace it.
    try:
        with open_state(store) as db, db.transaction():
            known = {step["name"]: step for step in db.get("nightly_report", {}).get("steps", ())}
            known[record["name"]] = record
            db.put(
                "nightly_report", {"at": record["at"], "steps": [known[n] for n in TIMEOUTS if n in known]}
            )
    except (sqlite3.Error, OSError) as error:
        journal.record(store, "nightly", f"the result of {record['name']} could not be saved: {error}")


if __name__ == "__main__":
    chores.main("nightly", lambda store, _: run(store, steps_for(store, Mode.UNATTENDED)))
