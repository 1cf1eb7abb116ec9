"""Keeping each workflow's cursor in step with its file, the clock and the machine's zone."""

import os
from contextlib import suppress
from zoneinfo import ZoneInfo

from px0.daemon import polling
from px0.durations import seconds
from px0.state import cursors
from px0.state.cursors import CursorRow
from px0.state.database import Database
from px0.state.memory import remember
from px0.triggers.timetable import Cursor
from px0.workflow import catalog
from px0.workflow.catalog import Entry
from px0.workflow.model import Trigger
from px0.workflow.timing import timetable_of


def rewind(db: Database, now: float) -> None:
    """When the clock has gone back, cursors come back with it; the runs' rows prevent repeats."""
    db.write(
        "UPDATE catalog SET dirty = 1 WHERE id IN (SELECT workflow FROM cursors WHERE real > ?)",
        now,
    )
    db.write(
        "UPDATE cursors SET wall = ?1 + max(0, wall - real), real = ?1, since = min(since, ?1) WHERE real > ?1",
        now,
    )


def follow_zone(db: Database, old_zone: ZoneInfo, zone: ZoneInfo, last_tick: float) -> None:
    for row in cursors.select(db, "active"):
        entry = catalog.get(db, row.workflow)
        if entry and entry.workflow and not entry.workflow.trigger.timezone:
            cursor = Cursor(row.real, row.wall)
            # A cursor rests at its last fire, but the old zone held until the last tick.
            if row.real < last_tick < (row.due_at or 0):
                cursor = cursor.advanced(last_tick)
            real, wall = cursor.moved(old_zone, zone)
            cursors.save(db, row._replace(real=real, wall=wall))
    db.write("UPDATE catalog SET dirty = 1, next_fire = next_fire * 0")


def follow_files(db: Database, zone: ZoneInfo, now: float, last_rescan: float | None) -> None:
    while changed := catalog.select(db, "dirty LIMIT 500"):
        for entry in changed:
            with catalog.isolating(db, entry.id, now):
                track(db, entry, zone, now, last_rescan)
        db.write_many("UPDATE catalog SET dirty = 0 WHERE id = ?", [(entry.id,) for entry in changed])


def track(db: Database, entry: Entry, zone: ZoneInfo, now: float, last_rescan: float | None = None) -> None:
    """Bring one cursor in step. With no `last_rescan`, a new schedule is owed from `now`."""
    row, workflow = cursors.get(db, entry.id), entry.workflow if entry.is_usable else None
    if workflow is None or entry.signature is None:
        # It keeps its place, and owes what it misses meanwhile.
        db.write("UPDATE cursors SET due_at = NULL WHERE workflow = ?", entry.id)
        polling.suspend(db, entry.id)
        return
    trigger = workflow.trigger
    if row is None or row.signature != entry.signature:
        since = _change_time(entry.changed_at, last_rescan, now)
        row = CursorRow(entry.id, entry.signature, entry.enabled, since, since, since, since)
    elif entry.enabled and not row.active:
        # Resuming may be the removal of an override, which only the folder's own time shows.
        since = _change_time(max(entry.changed_at, _folder_time(db)), last_rescan, now)
        row = row._replace(since=since, real=since, wall=since)
        remember(db, entry.id, failures=0, pausing=False)
    if trigger.every and row.anchor > row.real:
        # The clock has gone back past its start; the interval keeps its beat.
        row = row._replace(anchor=row.real - (row.real - row.anchor) % seconds(trigger.every))
    row = scheduled(row._replace(active=entry.enabled), trigger, zone, now)
    is_live = row.active and row.completed_at is None
    cursors.save(
        db, row._replace(on_start=is_live and trigger.on_start, on_wakeup=is_live and trigger.on_wakeup)
    )
    polling.track(db, entry.id, workflow, now, is_live=is_live)


def scheduled(row: CursorRow, trigger: Trigger, zone: ZoneInfo, now: float) -> CursorRow:
    """The row with its next due time, or completed if there will be no more fires."""
    if row.done:
        return row._replace(due_at=None)
    timetable = timetable_of(row.workflow, trigger, zone, row.anchor)
    due_at: float | None = timetable.next_after(Cursor(row.real, row.wall))
    if trigger.has_events:
        is_over = due_at is None and timetable.ends_at is not None and now > timetable.ends_at
        if due_at is None and timetable.ends_at is not None and not is_over:
            due_at = timetable.ends_at + 1
    else:
        is_over = due_at is None and trigger.has_clock
    return row._replace(
        due_at=due_at if row.active else None, completed_at=(row.completed_at or now) if is_over else None
    )


def _change_time(changed_at: float, last_rescan: float | None, now: float) -> float:
    """A file's own time counts only if it fits between the last look at the folder and now."""
    return changed_at if last_rescan is not None and last_rescan <= changed_at <= now else now


def _folder_time(db: Database) -> float:
    with suppress(OSError):
        return os.stat(db.store.workflows).st_ctime
    return 0
