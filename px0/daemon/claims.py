"""Finding what is owed and recording each fire, in the transaction that advances what it came from."""

import os
from zoneinfo import ZoneInfo

from px0.clock import Moment
from px0.config import Config
from px0.daemon import polling, tracking
from px0.durations import seconds
from px0.run import catchup
from px0.run.admit import WAKE_SETTLE
from px0.state import cursors, runs
from px0.state.cursors import CursorRow
from px0.state.database import Database
from px0.state.memory import recall, remember
from px0.state.runs import FAILURES, Cause, Notes, Reason, Run, Status
from px0.triggers.timetable import Cursor, Owed
from px0.workflow import catalog
from px0.workflow.model import Catchup, Outcome, Trigger
from px0.workflow.timing import offset_of, timetable_of

Skipped = tuple[str, str]
"""A workflow, and why a fire of it was skipped."""


class Claims:
    def __init__(self, db: Database, config: Config, zone: ZoneInfo, moment: Moment) -> None:
        self.db, self.zone, self.moment, self.now = db, zone, moment, moment.wall
        self.late_after = seconds(config.daemon.late_after)
        self.skipped: list[Skipped] = []

    def _trigger(self, workflow_id: str) -> Trigger:
        entry = catalog.get(self.db, workflow_id)
        return entry.workflow.trigger if entry and entry.workflow else Trigger()

    def by_clock(self) -> None:
        for row in cursors.select(self.db, "due_at <= ? ORDER BY due_at", self.now):
            with catalog.isolating(self.db, row.workflow, self.now):
                self._catch_up(row, self._trigger(row.workflow))

    def _catch_up(self, row: CursorRow, trigger: Trigger) -> None:
        offset, owed = offset_of(row.workflow, trigger), self._owed(row, trigger)
        claims = list(catchup.claims(owed, trigger.catchup, self.now, self.late_after))
        if owed.total > (to_run := sum(not claim.skip for claim in claims)):
            self._use_up_skips(row.workflow, owed.newest[: len(owed.newest) - to_run])
        for due_at, missed, skip in claims:
            notes: Notes = {"missed_since": row.due_at} if missed and row.due_at else {}
            self._claim(row.workflow, trigger, Cause.SCHEDULE, due_at - offset, due_at, missed, skip, notes)
        real, wall = Cursor(row.real, row.wall).advanced(self.now)
        advanced = tracking.scheduled(row._replace(real=real, wall=wall), trigger, self.zone, self.now)
        cursors.save(self.db, advanced)
        if advanced.completed_at and trigger.has_events:
            self.db.write("UPDATE catalog SET dirty = 1 WHERE id = ?", row.workflow)

    def _use_up_skips(self, workflow_id: str, not_run: list[int]) -> None:
        """The fires that `workflows skip` meant may be among those missed; no later one takes their place."""
        memory = recall(self.db, workflow_id)
        if memory.skips_left:
            used = sum(due > (memory.skips_from or 0) for due in not_run)
            remember(self.db, workflow_id, skips_left=max(0, memory.skips_left - used))

    def _owed(self, row: CursorRow, trigger: Trigger) -> Owed:
        """Less the fires that have a row already, as they do after the clock has gone back."""
        timetable, cursor = (
            timetable_of(row.workflow, trigger, self.zone, row.anchor),
            Cursor(row.real, row.wall),
        )
        offset = offset_of(row.workflow, trigger)
        recorded = {
            occurrence + offset
            for (occurrence,) in self.db.rows(
                "SELECT occurrence FROM runs WHERE workflow = ? AND trigger = 'schedule'"
                " AND occurrence > ? AND occurrence <= ?",
                *(row.workflow, min(cursor) - offset, self.now - offset),
            )
        }
        total, newest = timetable.owed(cursor, self.now, catchup.MAX_REPLAYS + 1 + len(recorded))
        repeats = {
            due
            for due in recorded
            if timetable.next_after(Cursor(max(cursor.real, due - 1), max(cursor.wall, due - 1))) == due
        }
        return Owed(total - len(repeats), [due for due in newest if due not in repeats])

    def by_sources(self) -> None:
        for workflow_id, cause in polling.take_ready(self.db):
            self._claim(
                workflow_id, self._trigger(workflow_id), cause, f"batch-{os.urandom(6).hex()}", self.now
            )

    def by_upstream_runs(self) -> None:
        for upstream in runs.select(self.db, "NOT followed"):
            ended_at = upstream.ended_at or self.now
            for entry in catalog.select(self.db, "upstream = ? AND cycle IS NULL", upstream.workflow):
                row, trigger = cursors.get(self.db, entry.id), self._trigger(entry.id)
                is_owed = row and row.active and not row.completed_at and row.since <= ended_at
                if (
                    is_owed
                    and not entry.is_gone(self.now)
                    and trigger.upstream
                    and _matches(trigger.upstream.status, upstream)
                ):
                    self._claim(entry.id, trigger, Cause.AFTER, upstream.id, ended_at)
            runs.update(self.db, upstream.id, followed=1)

    def _listening(self, condition: str, *parameters: object) -> list[str]:
        # The first term is word for word the condition of the index cursors_events.
        rows = cursors.select(
            self.db, f"(on_start OR on_wakeup) AND completed_at IS NULL AND {condition}", *parameters
        )
        entries = (catalog.get(self.db, row.workflow) for row in rows)
        return [entry.id for entry in entries if entry and not entry.is_gone(self.now)]

    def by_boot(self) -> None:
        boot = self.moment.boot
        is_new = "(SELECT boot FROM memory WHERE memory.workflow = cursors.workflow) IS NOT ?"
        for workflow_id in self._listening(f"on_start AND {is_new}", boot):
            if boot != self.db.get("lost_in_boot"):
                self._claim(workflow_id, self._trigger(workflow_id), Cause.START, boot, self.now)
            remember(self.db, workflow_id, boot=boot)

    def by_wake(self, *, slept: bool) -> None:
        """`px0 wakeup` from a system hook and the tick's own notice of that wake make one fire."""
        asked = self.db.write("DELETE FROM meta WHERE key = 'wakeup_asked'")
        if slept:
            self.db.put("wake_noticed", self.now)
        elif not asked or abs(self.now - self.db.get("wake_noticed", 0)) < WAKE_SETTLE:
            return
        for workflow_id in self._listening("on_wakeup"):
            occurrence = f"{self.moment.boot}+{self.moment.uptime:.3f}"
            self._claim(workflow_id, self._trigger(workflow_id), Cause.WAKEUP, occurrence, self.now)

    def _claim(
        self,
        workflow_id: str,
        trigger: Trigger,
        cause: Cause,
        occurrence: int | str,
        due_at: float,
        missed: int = 0,
        skip: tuple[Reason, str] | None = None,
        notes: Notes | None = None,
    ) -> None:
        late = self.now - due_at > self.late_after
        held = [
            run for run in runs.open_runs_of(self.db, workflow_id) if run.is_held and run.trigger == cause
        ]
        if cause is Cause.AFTER:
            # Runs that end between two ticks are each followed: nothing has held those fires yet.
            held = [run for run in held if run.reason or run.late]
        # Items wait in a queue of their own, so one held fire stands for any number of polls.
        has_items = cause in (Cause.WATCH, Cause.FILES)
        if held and not skip and (has_items or trigger.catchup is Catchup.LATEST):
            if not has_items:
                self._merge(held[-1], occurrence, due_at, missed, late)
            return
        run_id = runs.claim(
            self.db,
            workflow_id,
            cause,
            occurrence,
            due_at=due_at,
            claimed_at=self.now,
            late=late,
            missed=missed,
        )
        if run_id is None:
            return
        if notes:
            runs.update(self.db, run_id, notes)
        if skip:
            self._skip(workflow_id, run_id, *skip)
            return
        room = catchup.MAX_REPLAYS - 1 if trigger.catchup is Catchup.ALL else 0
        for older in held[: max(0, len(held) - room)]:
            self._skip(workflow_id, older.id, Reason.CATCHUP, f"it was still held when run {run_id} came due")

    def _merge(self, held: Run, occurrence: int | str, due_at: float, missed: int, late: bool) -> None:
        runs.update(
            self.db,
            held.id,
            {"missed_since": held.notes.get("missed_since", held.due_at), "merged_at": self.now},
            occurrence=occurrence,
            due_at=due_at,
            late=late,
            missed=held.missed + 1 + missed,
            reason=None if held.reason == Reason.LATE_QUEUE and not late else held.reason,
        )

    def _skip(self, workflow_id: str, run_id: str, reason: Reason, detail: str) -> None:
        runs.close(self.db, run_id, Status.SKIPPED, reason, detail, self.now)
        self.skipped.append((workflow_id, detail))


def _matches(wanted: Outcome, upstream: Run) -> bool:
    return wanted is Outcome.ANY or (wanted is Outcome.FAILED) == (upstream.status in FAILURES)
