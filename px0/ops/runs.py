"""Reading the record of runs."""

import os
import re
import time

import msgspec

from px0 import clock
from px0.clock import iso, iso_or_none
from px0.durations import seconds
from px0.errors import NotFoundError, UsageError, check_range
from px0.ops.access import Access
from px0.run.runfiles import Kept, read_small
from px0.state import runs
from px0.state.runs import IS_FAILURE, Cause, Run, Status
from px0.workflow import folder

MAX_LIMIT = 1_000_000


class RunRow(msgspec.Struct):
    id: str
    workflow: str
    trigger: Cause
    status: Status
    reason: str | None
    due_at: str
    started_at: str | None
    ended_at: str | None
    late: bool
    missed: int
    attempts: int
    exit_code: int | None
    summary: str | None
    detail: str | None
    duration_secs: float | None
    stuck: bool
    cost_usd: float | None


class AttemptRow(msgspec.Struct):
    number: int
    started_at: str
    ended_at: str
    status: str
    exit_code: int | None
    detail: str | None


class DeliveryRow(msgspec.Struct):
    kind: str
    tries: int
    error: str | None
    next_try: str | None


class RunDetail(RunRow):
    version: str | None
    attempt_history: list[AttemptRow]
    summary_body: str | None
    summary_notes: str | None
    attention: bool
    items: int
    denied_tools: list[str]
    deliveries: list[DeliveryRow]
    log_file: str | None
    output_file: str | None
    prompt: str | None


def row_of(run: Run) -> RunRow:
    started = run.started_at if run.status != Status.SKIPPED else None
    return RunRow(
        id=run.id,
        workflow=run.workflow,
        trigger=Cause(run.trigger),
        status=Status(run.status),
        reason=run.reason,
        due_at=iso(run.due_at),
        started_at=iso_or_none(started),
        ended_at=iso_or_none(run.ended_at),
        late=bool(run.late),
        missed=run.missed,
        attempts=run.attempts,
        exit_code=run.exit_code,
        summary=run.summary,
        detail=run.detail,
        duration_secs=round(max(0, (run.ended_at or time.time()) - started), 3) if started else None,
        stuck=bool(run.stuck),
        cost_usd=run.cost,
    )


def notice_deaths(access: Access) -> None:
    """With no daemon, nothing else would find that a running run has lost its supervisor."""
    from px0.run import liveness

    running = runs.open_runs(
        access.db, "reason IS NOT ? AND status = ?", runs.Reason.LATE_QUEUE, Status.RUNNING
    )
    if not all(liveness.is_supervised(access.store, run.id) for run in running):
        from px0.run.reaping import reap

        reap(access.db, clock.read())


def list_runs(
    access: Access,
    *,
    workflow: str | None = None,
    failed: bool = False,
    since: str | None = None,
    limit: int = 50,
    before: str | None = None,
) -> list[RunRow]:
    """Newest first. `since` is a duration; `before` is the id of the last run of the previous page."""
    notice_deaths(access)
    conditions: list[str] = [IS_FAILURE] if failed else []
    values: list[object] = []
    if workflow is not None:
        if not runs.latest(access.db, workflow):
            folder.path_of(access.store, workflow)
        conditions.append("workflow = ?")
        values.append(workflow)
    if since is not None:
        try:
            oldest = time.time() - seconds(since)
        except ValueError as error:
            raise UsageError(f"since: {error}") from None
        # The bound on seq lets the walk back from the newest row stop early; with many rows, the limit does.
        conditions.append(
            "+claimed_at >= ? AND seq >= (SELECT iif(count(*) < 20000, min(seq), 0)"
            " FROM (SELECT seq FROM runs INDEXED BY runs_by_time WHERE claimed_at >= ? LIMIT 20000))"
        )
        values += [oldest, oldest]
    if before is not None:
        conditions.append("seq < ?")
        values.append(find(access, before).seq)
    where = " AND ".join(conditions) or "1"
    return [
        row_of(run) for run in runs.select(access.db, f"{where} ORDER BY seq DESC LIMIT ?", *values, limit)
    ]


def runs_page(
    access: Access, *, workflow: str | None, failed: bool, since: str | None, limit: int, before: str | None
) -> tuple[list[RunRow], str | None]:
    """With the `before` of the next page, if there is one."""
    check_range("the limit", limit, 1, MAX_LIMIT)
    rows = list_runs(
        access, workflow=workflow, failed=failed, since=since, limit=limit + 1, before=before or None
    )
    return rows[:limit], rows[limit - 1].id if len(rows) > limit else None


def find(access: Access, reference: str, prefer: str = "1") -> Run:
    """By id, by a unique start of one, or a workflow's latest that meets the SQL condition `prefer`, if any does."""
    notice_deaths(access)
    db = access.db
    if run := runs.get(db, reference) or runs.latest(db, reference, prefer) or runs.latest(db, reference):
        return run
    if folder.names_of(access.store.workflows, reference):
        raise NotFoundError(f"{reference} has not run yet; run it with `px0 workflows run {reference}`")
    is_prefix = re.fullmatch("[0-9a-f]+", reference)
    matches = runs.select(db, "id > ? AND id < ? LIMIT 2", reference, f"{reference}g") if is_prefix else []
    if len(matches) > 1:
        raise UsageError(f'more than one run\'s id starts with "{reference}"; type more of it')
    if not matches:
        raise NotFoundError(f'there is no run or workflow "{reference}"; see `px0 runs list`')
    return matches[0]


def find_started(access: Access, reference: str) -> Run:
    """For logs: a workflow's id means its latest run that did start."""
    return find(access, reference, "attempts > 0")


def show(access: Access, reference: str) -> RunDetail:
    run = find(access, reference)
    notes = run.notes
    history = notes.get("attempts", [])
    prompt = run.log and read_small(run.log + Kept.PROMPT, -1)
    first = max(
        1, run.attempts - len(history) + (run.status != Status.RUNNING or bool(notes.get("retry_at")))
    )
    return RunDetail(
        **msgspec.structs.asdict(row_of(run)),
        version=run.version,
        attempt_history=[
            AttemptRow(
                number, iso(a["started_at"]), iso(a["ended_at"]), a["status"], a["exit_code"], a["detail"]
            )
            for number, a in enumerate(history, first)
        ],
        summary_body=notes.get("body"),
        summary_notes=notes.get("notes"),
        attention=notes.get("attention", False),
        items=notes.get("items", 0),
        denied_tools=notes.get("denied", []),
        deliveries=[
            DeliveryRow(kind, tries, error, iso_or_none(next_at))
            for kind, tries, error, next_at in access.db.rows(
                "SELECT kind, tries, error, next_at FROM deliveries WHERE run = ? ORDER BY id", run.id
            )
        ],
        log_file=path if run.log and os.path.exists(path := run.log + Kept.LOG) else None,
        output_file=notes.get("output"),
        prompt=prompt.decode(errors="replace") if prompt else None,
    )
