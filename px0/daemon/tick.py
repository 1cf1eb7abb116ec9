"""One tick: decide, launch, and start the chores that are due."""

import os
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from px0 import chores, clock, journal
from px0.clock import Moment
from px0.daemon import alerts, polling, recovery
from px0.daemon.decide import Decisions, decide
from px0.errors import RefusedError
from px0.locks import locked
from px0.run import dispatch, probes
from px0.run.launch import RELAUNCH_AFTER, Launcher, launch
from px0.state import deliveries, runs, ticks
from px0.state.database import is_damage
from px0.state.runs import Status
from px0.store import Store
from px0.triggers.zones import machine_zone
from px0.workflow import settings

_LOOK_AGAIN = 2.0


class Ticker:
    def __init__(self, store: Store, echo: Callable[[str], object] | None = None) -> None:
        self.store, self.echo = store, echo
        self.db = recovery.open_state(store)
        self.config, self.config_problems = settings.in_force(self.db)
        self.zone = machine_zone()
        self.launched: dict[str, float] = {}
        """The awake time at which this process launched each of its runs that is still open."""
        self.chores: list[subprocess.Popen[bytes]] = []
        self.ready: Launcher | None = None
        """Supervisors started ahead of the next due time."""
        self._marked = ticks.marked_generation(store)
        self._complaint = ""
        self._rescan_next = False
        self._courier_sent_for: float | None = None

    def log(self, topic: str, message: str) -> None:
        line = journal.record(self.store, topic, message)
        if self.echo:
            self.echo(line)

    def tick(self, *, rescan: bool = True, follow_up: bool = False) -> float:
        """Returns the seconds until something other than a clock fire wants another tick.

        A `follow_up` carries on what earlier ticks began, and begins nothing by the clock.
        """
        with locked(self.store.locks / "tick"):
            try:
                self._reopen_if_replaced(rescan)
                return self._tick(rescan, follow_up)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                with locked(self.store.locks / "recovery"):
                    self.db, damaged = recovery.recover(self.store), self.db
                damaged.close()
                return self._tick(True, follow_up)

    def _reopen_if_replaced(self, thoroughly: bool) -> None:
        with suppress(FileNotFoundError):
            file = os.stat(self.store.database)
            if file.st_ino == self.db.inode and file.st_size and not recovery.is_overwritten(self.store):
                if thoroughly:
                    # Cached pages would hide a file that was overwritten in place.
                    self.db.connection.execute("PRAGMA shrink_memory")
                if not thoroughly or self.db.get("generation", 0) >= self._marked[0]:
                    return
        if ticks.marked_generation(self.store) < self._marked:
            ticks.mark_generation(self.store, *self._marked)
        self.discard_ready()
        self.db, replaced = recovery.open_state(self.store), self.db
        replaced.close()
        self._rescan_next = True

    def discard_ready(self) -> None:
        if self.ready:
            self.ready.give([])
        self.ready = None

    def _tick(self, rescan: bool, follow_up: bool) -> float:
        rescan, self._rescan_next = rescan or self._rescan_next, False
        if rescan:
            self._read_settings()
        moment = clock.read()
        try:
            decisions = decide(self.db, self.config, moment, self.zone, rescan=rescan, by_clock=not follow_up)
        except RefusedError as error:
            # Too many files: those that are known already go on firing.
            self._complain(str(error))
            decisions = decide(self.db, self.config, moment, self.zone, rescan=False, by_clock=not follow_up)
        waits = [self._launch(decisions, moment), decisions.settles_in or None]
        self._marked = ticks.marked_generation(self.store)
        for topic, message in decisions.events:
            self.log(topic, message)
        self.chores = [chore for chore in self.chores if chore.poll() is None]
        due_times = [
            self._review(moment.wall) if rescan else None,
            *self._start_chores(decisions, moment.wall, follow_up),
        ]
        waits += [due - moment.wall for due in due_times if due is not None]
        return min((wait for wait in waits if wait is not None), default=float("inf"))

    def _read_settings(self) -> None:
        self.zone = machine_zone()
        self.config, self.config_problems = settings.in_force(self.db)
        if self.config_problems:
            self._complain(f"{self.config_problems[0]} (the last valid settings stay in force)")
        else:
            settings.keep_as_last_valid(self.db, self.config)

    def _complain(self, message: str) -> None:
        if message != self._complaint:
            self.log("load", message)
        self._complaint = message

    def _launch(self, decisions: Decisions, moment: Moment) -> float | None:
        """Returns the seconds until the runs that have no supervisor want another look."""
        started = [run.id for run in decisions.dispatcher.started]
        if started:
            ready, self.ready = self.ready, None
            launch(self.store, started, ready)
        for run in decisions.dispatcher.replaced:
            dispatch.stop(self.db, run)
        active = runs.active(self.db)
        launched = self.launched | dict.fromkeys(started, moment.awake)
        lost = [
            run.id
            for run in active
            if run.status == Status.PENDING and moment.awake - launched.get(run.id, -1e9) >= RELAUNCH_AFTER
        ]
        launch(self.store, lost)
        launched |= dict.fromkeys(lost, moment.awake)
        self.launched = {
            run.id: launched[run.id]
            for run in active
            if run.id in launched and run.status != Status.INTERRUPTED
        }
        if any(run.status == Status.INTERRUPTED for run in active):
            return _LOOK_AGAIN
        return RELAUNCH_AFTER if any(run.status == Status.PENDING for run in active) else None

    def _review(self, now: float) -> float | None:
        with self.db.transaction():
            alerts.remind_of_failures(self.db, now)
            alerts.on_broken_config(self.db, self.config_problems, now)
            chores.sweep(self.store, now)
            return alerts.on_broken_files(self.db, now)

    def _start(self, name: str, module: str, *arguments: str, niceness: int = 0) -> None:
        if process := chores.start(self.store, name, module, *arguments, niceness=niceness):
            self.chores.append(process)

    def _start_chores(self, decisions: Decisions, now: float, follow_up: bool) -> list[float | None]:
        """Returns the times at which more will be due."""
        db, dispatcher = self.db, decisions.dispatcher
        delivery = deliveries.next_due(db)
        if delivery is not None and delivery <= now:
            # A courier that dies before it takes a delivery must not keep `tick --wait` going for ever.
            if not follow_up or delivery != self._courier_sent_for:
                self._start("courier", "px0.actions.courier")
            self._courier_sent_for = delivery
            delivery = now + RELAUNCH_AFTER
        answered = (
            probes.answers(db, now - (60 if follow_up else probes.AGAIN_AFTER), now)
            if dispatcher.probes_wanted
            else {}
        )
        if unanswered := dispatcher.probes_wanted - answered.keys() | dispatcher.probes_unanswered:
            self._start("probes", "px0.run.probes", *sorted(unanswered))
        if dispatcher.edited:
            self._start(
                chores.single_use("history"), "px0.history.recorder", *dispatcher.edited[:1000], niceness=19
            )
        if not follow_up:
            if poller := polling.start_due(db, now):
                self.chores.append(poller)
            if not decisions.settles_in and self._is_new_day(now, self.zone):
                self._start("nightly", "px0.nightly.runner", niceness=19)
        probe = now + probes.AGAIN_AFTER + 1 if dispatcher.probes_wanted else None
        return [delivery, probe, polling.next_poll(db, now)]

    def _is_new_day(self, now: float, zone: ZoneInfo) -> bool:
        """Flying west across midnight is no new day; a clock put back further is."""
        today = datetime.fromtimestamp(now, zone).toordinal()
        if self.db.get("nightly_day", 0) in (today, today + 1):
            return False
        self.db.put("nightly_day", today)
        return True
