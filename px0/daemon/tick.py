"""One tick: decide, launch, and start the chores that are due."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress

from px0 import chores, clock, journal
from px0.daemon import alerts, recovery
from px0.daemon.decide import decide
from px0.daemon.due_chores import DueChores
from px0.daemon.launches import Launches
from px0.errors import RefusedError
from px0.failures import is_damage
from px0.locks import locked
from px0.state import ticks
from px0.store import Store
from px0.triggers.zones import machine_zone
from px0.workflow import settings


class Ticker:
    def __init__(self, store: Store, echo: Callable[[str], object] | None = None) -> None:
        self.store, self.echo = store, echo
        self.db = recovery.open_state(store)
        self.config, self.config_problems = settings.in_force(self.db)
        self.zone = machine_zone()
        self.launches, self.chores = Launches(store), DueChores(store)
        self._marked = ticks.marked_generation(store)
        self._sound_as_of = (0, 0, 0)
        self._complaint = ""
        self._rescan_next = False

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
                self._reopen_if_replaced()
                return self._tick(rescan, follow_up)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                with locked(self.store.locks / "recovery"):
                    self.db, damaged = recovery.recover(self.store), self.db
                damaged.close()
                return self._tick(True, follow_up)

    def _reopen_if_replaced(self) -> None:
        with suppress(FileNotFoundError):
            file = os.stat(self.store.database)
            # Commits go to the write-ahead log, so the file itself seldom changes.
            if (stamp := (file.st_ino, file.st_size, file.st_ctime_ns)) == self._sound_as_of:
                return
            if file.st_ino == self.db.inode and file.st_size and not recovery.is_overwritten(self.store):
                # Cached pages would hide a file that was overwritten in place.
                self.db.connection.execute("PRAGMA shrink_memory")
                if self.db.get("generation", 0) >= self._marked[0]:
                    self._sound_as_of = stamp
                    return
        if ticks.marked_generation(self.store) < self._marked:
            ticks.mark_generation(self.store, *self._marked)
        self.launches.discard_ready()
        self.db, replaced = recovery.open_state(self.store), self.db
        replaced.close()
        self._rescan_next = True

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
        waits = [
            self.launches.carry_out(self.db, decisions.dispatcher, moment.awake),
            decisions.settles_in or None,
        ]
        self._marked = ticks.marked_generation(self.store)
        for topic, message in decisions.events:
            self.log(topic, message)
        due_times = [
            self._review(moment.wall) if rescan else None,
            *self.chores.start(self.db, decisions, moment.wall, self.zone, follow_up=follow_up),
        ]
        waits += [due - moment.wall for due in due_times if due is not None]
        return min((wait for wait in waits if wait is not None), default=float("inf"))

    def _read_settings(self) -> None:
        self.zone = machine_zone()
        self.config, self.config_problems = settings.in_force(self.db, keep=True)
        if self.config_problems:
            self._complain(f"{self.config_problems[0]} (the last valid settings stay in force)")

    def _complain(self, message: str) -> None:
        if message != self._complaint:
            self.log("load", message)
        self._complaint = message

    def _review(self, now: float) -> float | None:
        with self.db.transaction():
            alerts.remind_of_failures(self.db, now)
            alerts.on_broken_config(self.db, self.config_problems, now)
            chores.sweep(self.store, now)
            return alerts.on_broken_files(self.db, now)
