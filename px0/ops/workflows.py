"""Listing workflows and their coming fires."""

import time
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from px0.clock import iso, iso_or_none
from px0.errors import UsageError, check_range
from px0.ops.access import Access
from px0.problems import ProblemsError
from px0.state import cursors
from px0.workflow import catalog, folder
from px0.workflow.catalog import Entry

if TYPE_CHECKING:
    from px0.workflow.model import Workflow

MAX_COUNT = 10_000


class WorkflowState(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    COMPLETED = "completed"
    ARCHIVED = "archived"
    INVALID = "invalid"


class WorkflowRow(msgspec.Struct):
    id: str
    state: WorkflowState
    next_fire: str | None = None
    last_status: str | None = None
    last_fire: str | None = None
    trigger: str = ""
    description: str | None = None
    tags: list[str] = msgspec.field(default_factory=list)


_ROWS = f"""
    SELECT catalog.id,
        CASE WHEN {catalog.INVALID} THEN 'invalid'
             WHEN completed_at IS NOT NULL AND coalesce(runs.open, 0) = 0 THEN 'completed'
             WHEN enabled THEN 'active' ELSE 'paused' END,
        CASE WHEN completed_at IS NOT NULL THEN NULL
             WHEN cursors.due_at > ?1 AND NOT dirty AND catalog.next_fire IS NOT NULL THEN cursors.due_at
             ELSE catalog.next_fire END,
        runs.status, runs.due_at, timing, description, tags
    FROM catalog
    LEFT JOIN cursors ON cursors.workflow = catalog.id AND cursors.signature = catalog.signature
    LEFT JOIN runs ON runs.seq = (SELECT max(seq) FROM runs WHERE workflow = catalog.id)
    WHERE file IS NOT NULL
"""


def list_workflows(
    access: Access, *, tag: str | None = None, state: WorkflowState | None = None, search: str | None = None
) -> list[WorkflowRow]:
    """Sorted by id. `search` looks in ids, descriptions and tags."""
    access.refresh()
    rows = _rows(access)
    present = {row.id for row in rows}
    archived = folder.group(folder.names_in(access.store.archive)).keys() - present
    rows += [WorkflowRow(workflow_id, WorkflowState.ARCHIVED) for workflow_id in archived]
    if tag is not None:
        rows = [row for row in rows if tag in row.tags]
    if state is not None:
        rows = [row for row in rows if row.state is state]
    if search:
        rows = [
            row
            for row in rows
            if search.casefold() in " ".join([row.id, row.description or "", *row.tags]).casefold()
        ]
    return sorted(rows, key=lambda row: row.id)


def row_of(access: Access, workflow_id: str) -> WorkflowRow:
    access.entry(workflow_id)
    return _rows(access, "AND catalog.id = ?2", workflow_id)[0]


def _rows(access: Access, condition: str = "", *parameters: object) -> list[WorkflowRow]:
    now, rows, worked_out = time.time(), [], []
    states = {state.value: state for state in WorkflowState}
    for workflow_id, state, next_fire, status, due_at, timing, description, tags in access.db.rows(
        _ROWS + condition, now, *parameters
    ):
        if state != WorkflowState.ACTIVE:
            next_fire = None
        elif next_fire is not None and next_fire <= now and (entry := catalog.get(access.db, workflow_id)):
            next_fire = next(fires_after(access, entry, now), None)
            worked_out.append((next_fire or 0, workflow_id, entry.version))
        rows.append(
            WorkflowRow(
                workflow_id,
                states[state],
                iso_or_none(next_fire),
                status,
                iso_or_none(due_at),
                timing,
                description,
                msgspec.json.decode(tags),
            )
        )
    if worked_out:
        access.db.write_many("UPDATE catalog SET next_fire = ? WHERE id = ? AND version = ?", worked_out)
    return rows


def valid_workflow(entry: Entry) -> "Workflow":
    if not entry.is_usable or entry.workflow is None:
        raise ProblemsError(entry.problems)
    return entry.workflow


def fires_after(access: Access, entry: Entry, instant: float) -> Iterator[int]:
    """Its clock fires, by the very timetable that fires them, whether or not it is paused."""
    from px0.triggers.timetable import Cursor
    from px0.workflow.timing import timetable_of

    row = cursors.get(access.db, entry.id)
    if row and row.signature != entry.signature:
        row = None
    timetable = timetable_of(
        entry.id, valid_workflow(entry).trigger, access.zone, row.anchor if row else instant
    )
    if row and row.done:
        return iter(())
    # After a move west, the fixed times that have fired in the old zone do not come again.
    fired_until = row.wall if row and row.wall > row.real else instant
    return timetable.upcoming(Cursor(instant, max(instant, fired_until)))


def next_fires(access: Access, workflow_id: str, *, after: str | None = None, count: int = 5) -> list[str]:
    """Strictly after `after`, an ISO time, which is in the workflow's zone if it has no offset."""
    from px0.triggers import instant
    from px0.workflow.timing import zone_of

    check_range("the count", count, 1, MAX_COUNT)
    entry, start = access.entry(workflow_id), time.time()
    if after is not None:
        try:
            start = instant.resolve(
                instant.normalise_until(after), zone_of(valid_workflow(entry).trigger, access.zone)
            )
        except ValueError as error:
            raise UsageError(f"cannot count from there: {error}") from None
    return [iso(fire) for fire in islice(fires_after(access, entry, start), count)]
