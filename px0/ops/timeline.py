"""Past and coming fires of a page of workflows, gathered into slots so that any number of them can be drawn."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

import msgspec

from px0.clock import iso
from px0.durations import DAY, HOUR
from px0.errors import check_range
from px0.ops import agenda, workflows
from px0.ops.access import Access
from px0.ops.runs import notice_deaths
from px0.ops.workflows import WorkflowRow, WorkflowState
from px0.state.runs import IS_FAILURE

MAX_HOURS = 31 * 24
MAX_SLOTS = 500
_FORESEEN = 1200
"""Coming fires to work out for one page, shared among its workflows."""


class Kind(StrEnum):
    """From the most notable to the least: a slot is shown as the first that it holds."""

    RUNNING = "running"
    HELD = "held"
    FAILED = "failed"
    LATE = "late"
    SKIPPED = "skipped"
    STOPPED = "stopped"
    """Cancelled or deferred."""
    SUCCESS = "success"
    COMING = "coming"
    WILL_SKIP = "will_skip"


class Mark(msgspec.Struct):
    slot: int
    kind: Kind
    at: str
    run: str | None
    detail: str | None
    """These three are of one fire of that kind."""
    counts: dict[str, int]


class Lane(msgspec.Struct):
    workflow: WorkflowRow
    marks: list[Mark]
    continues: bool
    """It has more coming fires than were worked out."""


class Sleep(msgspec.Struct):
    start: str
    end: str


class Timeline(msgspec.Struct):
    start: str
    now: str
    end: str
    slots: int
    lanes: list[Lane]
    sleeps: list[Sleep]
    total: int
    """Of the workflows that match, on all pages."""
    tags: list[str]


_Fires = tuple[int, str, int, float, str | None, str | None]
"""A slot, a `Kind`, how many fires; and the time, run and detail of one."""

# A rerun has the due time of its original, so a manual run is placed by when it was asked for.
_PAST = f"""
    SELECT max(0, CAST((at - ?2) / ?3 AS INTEGER)) AS slot, kind, count(*), max(at), id, detail FROM (
        SELECT id, detail, open, iif(trigger = 'manual', claimed_at, due_at) AS at,
            CASE WHEN status = 'pending' AND plan IS NULL THEN 'held'
                 WHEN status IN ('pending', 'running') THEN 'running'
                 WHEN {IS_FAILURE} THEN 'failed'
                 WHEN status = 'skipped' THEN 'skipped'
                 WHEN status != 'success' THEN 'stopped'
                 WHEN late THEN 'late' ELSE 'success' END AS kind
        FROM runs INDEXED BY runs_by_workflow WHERE workflow = ?1 AND seq >= coalesce(min(?4, (
            SELECT min(+seq) FROM runs INDEXED BY runs_open_by_workflow WHERE open AND workflow = ?1)), ?4)
    ) WHERE at >= ?2 OR open GROUP BY slot, kind
"""


def timeline(
    access: Access,
    *,
    hours: int = 24,
    slots: int = 100,
    workflow: str | None = None,
    tag: str | None = None,
    search: str | None = None,
    state: WorkflowState | None = None,
    limit: int = 30,
    offset: int = 0,
) -> Timeline:
    """The last `hours`, and a third as many to come. A run that is still open is shown however old it is."""
    check_range("hours", hours, 1, MAX_HOURS)
    check_range("slots", slots, 8, MAX_SLOTS)
    notice_deaths(access)
    db, now = access.db, time.time()
    if workflow is not None:
        rows = [workflows.row_of(access, workflow)]
    else:
        rows = workflows.list_workflows(access, tag=tag, state=state, search=search)
        rows = [row for row in rows if state or row.state is not WorkflowState.ARCHIVED]
    shown, width = rows[offset : offset + limit], math.ceil(hours * HOUR * 4 / 3 / slots)
    # Slots keep their edges as time passes, so that marks do not hop between them.
    start = (now - hours * HOUR) // width * width
    end = start + slots * width
    first = db.value("SELECT seq FROM runs WHERE claimed_at >= ? ORDER BY claimed_at LIMIT 1", start)
    coming, continuing = _coming(access, shown, now, end)
    lanes = []
    for row in shown:
        past = db.rows(_PAST, row.id, start, width, first or 1 << 62)
        ahead = [
            (int((at - start) // width), kind.value, 1, at, None, why) for at, kind, why in coming[row.id]
        ]
        lanes.append(Lane(row, _gather(past + ahead, slots), row.id in continuing))
    sleeps = db.rows("SELECT started_at, ended_at FROM sleeps WHERE ended_at > ? ORDER BY 1", start)
    tags = db.rows("SELECT DISTINCT value FROM catalog, json_each(tags) WHERE file IS NOT NULL ORDER BY 1")
    return Timeline(
        start=iso(start),
        now=iso(now),
        end=iso(end),
        slots=slots,
        lanes=lanes,
        sleeps=[Sleep(iso(began), iso(ended)) for began, ended in sleeps],
        total=len(rows),
        tags=[name for (name,) in tags],
    )


def _coming(
    access: Access, rows: list[WorkflowRow], now: float, end: float
) -> tuple[dict[str, list[tuple[float, Kind, str | None]]], set[str]]:
    """Each workflow's fires before `end`, and the workflows that have more than those."""
    found: dict[str, list[tuple[float, Kind, str | None]]] = defaultdict(list)
    due = [row.id for row in rows if row.next_fire and row.next_fire < iso(end)]
    if not due:
        return found, set()
    each, days = max(2, _FORESEEN // len(due)), math.ceil((end - now) / DAY)
    for fire in agenda.agenda(access, days=days, workflows=due, limit=agenda.MAX_FIRES, each=each).fires:
        if (at := datetime.fromisoformat(fire.due_at).timestamp()) < end:
            found[fire.workflow].append(
                (at, Kind.WILL_SKIP if fire.skipped else Kind.COMING, fire.detail or None)
            )
    return found, {workflow_id for workflow_id, fires in found.items() if len(fires) == each}


_KINDS = {kind.value: kind for kind in Kind}
_RANK = {kind: rank for rank, kind in enumerate(Kind)}


def _gather(groups: Iterable[_Fires], slots: int) -> list[Mark]:
    marks: dict[int, Mark] = {}
    for slot, name, number, at, run, detail in groups:
        kind, mark = _KINDS[name], marks.get(slot)
        counts = mark.counts if mark else {}
        counts[name] = counts.get(name, 0) + number
        if mark is None or _RANK[kind] < _RANK[mark.kind]:
            marks[slot] = Mark(slot, kind, iso(at), run, detail, counts)
    return [marks[slot] for slot in sorted(marks) if slot < slots]
