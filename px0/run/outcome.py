"""The end of a run: its record, its workflow's memory, and what is owed because of it."""

from typing import NamedTuple

from px0.run.runfiles import Kept
from px0.state import deliveries, items, runs
from px0.state.database import Database
from px0.state.deliveries import Kind
from px0.state.memory import recall, remember
from px0.state.runs import FAILURES, Notes, Plan, Reason, Run, Status, Upstream


class Result(NamedTuple):
    status: Status
    detail: str | None = None
    reason: Reason | str | None = None
    """A `Reason`; for a deferred run, the job's own words."""
    exit_code: int | None = None
    summary: str | None = None
    notes: Notes | None = None
    carry: bytes | None = None
    commit: str | None = None


def settle(db: Database, run: Run, plan: Plan, result: Result, now: float) -> bool:
    """Record the result, in the caller's transaction. Returns whether a delivery is now owed."""
    status = result.status
    triggers_others = status is Status.SUCCESS or status in FAILURES
    runs.update(
        db,
        run.id,
        result.notes,
        status=status,
        reason=result.reason,
        detail=result.detail,
        exit_code=result.exit_code,
        summary=result.summary,
        ended_at=now,
        open=0,
        plan=None,
        followed=not triggers_others,
    )
    if plan["on_success"] or plan["on_failure"]:
        before = recall(db, run.workflow)
        plan = plan | {"given": (before.since_time, before.since_commit, (before.carry or b"").hex())}
    learnt: dict[str, object] = {}
    if status in (Status.SUCCESS, Status.DEFERRED):
        items.consume(db, run.workflow, run.id)
        learnt.update(since_time=run.started_at, since_commit=result.commit)
        if result.carry is not None:
            learnt["carry"] = result.carry
    else:
        items.release(db, run.workflow, run.id)
    if status is not Status.SKIPPED:
        learnt["last_started_at"] = run.started_at
    if triggers_others or status is Status.DEFERRED:
        learnt["attention_run"] = run.id if result.notes and result.notes.get("attention") else None
    queued = db.connection.total_changes
    if status is Status.SUCCESS:
        learnt |= _succeed(db, run, plan, now)
    elif status in FAILURES:
        learnt |= _fail(db, run, plan, result, now)
    elif status is Status.DEFERRED and Kind.PING in plan["on_success"]:
        deliveries.queue(db, Kind.PING, run.workflow, run.id, {"plan": plan}, now)
    is_owed = db.connection.total_changes > queued
    if status is Status.SUCCESS and plan["once"]:
        db.write(
            "UPDATE cursors SET done = 1, completed_at = ?, due_at = NULL WHERE workflow = ? AND signature = ?",
            *(now, run.workflow, plan["signature"]),
        )
        db.write("UPDATE catalog SET dirty = 1 WHERE id = ?", run.workflow)
    if learnt:
        remember(db, run.workflow, **learnt)
    return is_owed


def _succeed(db: Database, run: Run, plan: Plan, now: float) -> dict[str, object]:
    memory = recall(db, run.workflow)
    for kind in plan["on_success"]:
        deliveries.queue(db, Kind(kind), run.workflow, run.id, {"plan": plan}, now)
    # A job that overruns every time would otherwise be announced as stuck and recovered by turns.
    if memory.alerted_at is not None or (memory.stuck_alerted and not run.stuck):
        body = (
            f"It succeeded after {count_failures(memory.failures)}." if memory.failures else "It succeeded."
        )
        deliveries.alert(db, run.workflow, run.id, f"{run.workflow} has recovered", body, now)
    return {
        "failures": 0,
        "failed_run": None,
        "pausing": False,
        "alerted_at": None,
        "stuck_alerted": memory.stuck_alerted and run.stuck,
        "succeeded_at": now,
        "success_version": run.version,
    }


def _fail(db: Database, run: Run, plan: Plan, result: Result, now: float) -> dict[str, object]:
    memory = recall(db, run.workflow)
    failures = memory.failures + 1
    learnt: dict[str, object] = {"failures": failures, "failed_run": run.id}
    for kind in plan["on_failure"]:
        deliveries.queue(db, Kind(kind), run.workflow, run.id, {"plan": plan}, now)
    body = f"It {result.detail}. See `px0 runs why {run.id}`."
    if plan["alerts"] and plan["pause_after"] and failures >= plan["pause_after"]:
        deliveries.queue(db, Kind.PAUSE, run.workflow, run.id, {"plan": plan}, now)
        learnt["pausing"] = True
        title = f"{run.workflow} is paused after {count_failures(failures)}"
    elif plan["alerts"] and memory.alerted_at is None:
        title = f"{run.workflow} failed"
    else:
        return learnt
    deliveries.alert(db, run.workflow, run.id, title, body, now)
    return learnt | {"alerted_at": now}


def count_failures(failures: int) -> str:
    return "1 failure" if failures == 1 else f"{failures} failures in a row"


def as_upstream(run: Run) -> Upstream:
    return {
        "id": run.id,
        "workflow": run.workflow,
        "status": run.status,
        "exit_code": run.exit_code,
        "summary": run.summary,
        "output_file": run.notes.get("output") or f"{run.log}{Kept.STDOUT}",
    }
