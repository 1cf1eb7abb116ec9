"""Every workflow's coming fires on one timeline, by the code that will fire them."""

import heapq
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice, takewhile
from operator import itemgetter
from zoneinfo import ZoneInfo

import msgspec

from px0.clock import iso
from px0.durations import DAY
from px0.errors import check_range
from px0.ops.access import Access
from px0.ops.workflows import WorkflowState, fires_after, list_workflows, row_of, valid_workflow
from px0.phrasing import some_of
from px0.run.admit import GATES, Fire, Situation, Verdict
from px0.run.dispatch import standing
from px0.state.memory import recall
from px0.state.runs import Cause, Reason
from px0.workflow import catalog
from px0.workflow.catalog import Entry
from px0.workflow.timing import zone_of

MAX_DAYS = 366
MAX_FIRES = 10_000
_FORESEEN = [gate for why, gate in GATES.items() if why in (Reason.SKIP, Reason.HOURS, Reason.NOT_BEFORE)]


class ComingFire(msgspec.Struct):
    workflow: str
    due_at: str
    skipped: Reason | None
    """The gate that will stop it, as far as can be foreseen."""
    detail: str
    clock_change: bool
    """It falls in or beside the hour that its zone's clocks skip or repeat."""


class ClockChange(msgspec.Struct):
    at: str
    zone: str
    shift: int
    """Seconds; forward is positive."""


class Agenda(msgspec.Struct):
    start: str
    end: str
    fires: list[ComingFire]
    clock_changes: list[ClockChange]
    left_out: list[str]
    """Sentences on what is not shown. Empty if every clock fire up to `end` is."""


def agenda(
    access: Access,
    *,
    days: int = 7,
    workflows: Sequence[str] = (),
    tag: str | None = None,
    limit: int = 500,
    each: int = 50,
    paused: bool = True,
) -> Agenda:
    """The first `limit` clock fires, and at most `each` of one workflow, so that none crowds out the rest.

    Without `paused`, workflows that are paused or are for other machines are passed over.
    """
    check_range("days", days, 1, MAX_DAYS)
    check_range("limit", limit, 1, MAX_FIRES)
    check_range("each", each, 1, MAX_FIRES)
    entries, broken = _candidates(access, workflows, tag, limit + 1, paused)
    now = int(time.time())
    end = now + days * DAY
    crowded: list[str] = []
    streams = [_foresee(access, entry, now, end, each, crowded) for entry in entries]
    found = list(islice(heapq.merge(*streams, key=itemgetter(0, 1)), limit + 1))
    left_out = []
    if len(found) > limit:
        end = found.pop()[0]
        left_out.append(f"Fires from {iso(end)} on are left out: the limit is {limit:,} in all.")
    if crowded:
        left_out.append(f"Only the first {each:,} fires are shown of {some_of(sorted(crowded))}.")
    if broken:
        left_out.append(f"Left out as invalid: {some_of(sorted(broken))}. See `px0 workflows validate`.")
    zones = {zone: list(_shifts(zone, now, end)) for zone in {access.zone, *(fire[2] for fire in found)}}
    fires = [
        ComingFire(
            workflow_id,
            iso(due),
            verdict.reason if verdict else None,
            verdict.detail if verdict else "",
            any(-abs(shift) <= due - at < abs(shift) for at, shift in zones[zone]),
        )
        for due, workflow_id, zone, verdict in found
    ]
    changes = sorted((at, zone.key, shift) for zone, shifts in zones.items() for at, shift in shifts)
    return Agenda(
        iso(now), iso(end), fires, [ClockChange(iso(at), key, shift) for at, key, shift in changes], left_out
    )


def _candidates(
    access: Access, workflow_ids: Sequence[str], tag: str | None, most: int, paused: bool
) -> tuple[list[Entry], list[str]]:
    """The workflows that can have one of the first `most` fires, and the ids of the invalid ones."""
    rows = [row_of(access, one) for one in dict.fromkeys(workflow_ids)] or list_workflows(access)
    broken = [row.id for row in rows if row.state is WorkflowState.INVALID]
    rows = [row for row in rows if tag is None or tag in row.tags]
    # The state keeps each active workflow's next fire, so the timetables of the later ones are never built.
    ids = [one for _, one in heapq.nsmallest(most, ((r.next_fire, r.id) for r in rows if r.next_fire))]
    ids += [row.id for row in rows if paused and row.state is WorkflowState.PAUSED]
    entries = (catalog.get(access.db, workflow_id) for workflow_id in ids)
    return [entry for entry in entries if entry and entry.is_usable], broken


def _foresee(
    access: Access, entry: Entry, now: int, end: int, each: int, crowded: list[str]
) -> Iterator[tuple[int, str, ZoneInfo, Verdict | None]]:
    """Each fire is put to the gates with the memory that the fires before it will have left."""
    workflow, memory = valid_workflow(entry), recall(access.db, entry.id)
    zone = zone_of(workflow.trigger, access.zone)
    stopped = standing(access.db, entry, Fire(Cause.SCHEDULE, now), now)
    for number, due in enumerate(takewhile(lambda due: due <= end, fires_after(access, entry, now))):
        if number == each:
            crowded.append(entry.id)
            return
        fire = Fire(Cause.SCHEDULE, due)
        at = Situation(due, zone, access.config, memory, [], None, 0, False, 0, {})
        verdict = stopped or next(filter(None, (gate(fire, workflow, at) for gate in _FORESEEN)), None)
        yield due, entry.id, zone, verdict
        if verdict is None:
            if workflow.trigger.once:
                return
            memory = memory._replace(last_started_at=due)
        elif verdict.reason is Reason.SKIP:
            memory = memory._replace(skips_left=memory.skips_left - 1)


def _shifts(zone: ZoneInfo, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Each instant at which the zone's clocks change, and by how many seconds."""

    def offset(instant: int) -> int:
        gap = datetime.fromtimestamp(instant, zone).utcoffset()
        return int(gap.total_seconds()) if gap else 0

    for day in range(start, end, DAY):
        instants = range(day, min(day + DAY, end) + 1)
        if shift := offset(instants[-1]) - offset(day):
            yield day + bisect_left(instants, True, key=lambda at: offset(at) != offset(day)), shift
