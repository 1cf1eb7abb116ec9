"""The daemon: tick, then sleep until something is due, the doorbell rings, or 30 s have passed."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress

from px0 import __version__, journal
from px0.daemon import polling, presence
from px0.daemon.bell import Bell
from px0.daemon.companions import Companions
from px0.daemon.tick import Ticker
from px0.daemon.watcher import Watcher
from px0.doorbell import Ring
from px0.durations import seconds
from px0.errors import Px0Error, RefusedError
from px0.failures import explain
from px0.run.launch import MAX_BATCH
from px0.state import cursors
from px0.store import Store

_AFTER_AN_ERROR = 5.0
_LAUNCHER_LEAD = 0.25
_LEAD_PER_RUN = 0.005
_BETWEEN_RINGS = 0.05
"""When many runs end together, one tick serves them all."""
_RESCAN_GIVES_WAY = 2.0
"""For so long, and no longer, to fires that are about to be due."""
_AT_ONCE = float("-inf")


class Loop:
    def __init__(self, store: Store, echo: Callable[[str], object] | None = None) -> None:
        self.store = store
        self.lock = presence.announce(store)
        self.bell = Bell(store)
        self.ticker = Ticker(store, echo)
        self.watcher, self.companions = Watcher(store), Companions(store)
        self.stopping: str | None = None
        self.rescan_at = self.tick_at = _AT_ONCE
        """By the awake clock."""
        self.last_error = ""

    def serve(self, on_ready: Callable[[], object]) -> None:
        self.ticker.log("start", f"px0 {__version__} serves {self.store.home} (pid {os.getpid()})")
        self._turn()
        with suppress(sqlite3.Error):
            self.ticker.db.put("ticked_from_outside", False)
        on_ready()
        while not self.stopping:
            self._turn()
        if self.store.state.is_dir():
            self.ticker.log("stop", self.stopping)

    def _turn(self) -> None:
        """No error ends the daemon: it says so once, waits, and tries again."""
        try:
            self._sleep_and_tick()
            self.last_error = ""
        except Exception as error:
            if str(error) != self.last_error:
                if isinstance(error, sqlite3.Error | OSError | Px0Error):
                    self.ticker.log("error", explain(error, self.store))
                else:
                    journal.record_crash(self.store, "error", error)
            self.last_error = str(error)
            self._listen(_AFTER_AN_ERROR)
            self.rescan_at = _AT_ONCE

    def _sleep_and_tick(self) -> None:
        is_due = self._sleep()
        if self.stopping or not self._is_still_the_daemon():
            return
        # What is due goes first: a look at every file can take longer than a fire should wait.
        rescan = not is_due and time.monotonic() >= self.rescan_at
        wait = self.ticker.tick(rescan=rescan)
        config, now = self.ticker.config, time.monotonic()
        self.tick_at = now + max(wait, _BETWEEN_RINGS)
        if rescan:
            # A new watcher takes a moment to start, and misses an edit made in it.
            self.rescan_at = now + (0.8 if self.watcher.keep() else seconds(config.daemon.tick))
            web = {"px0.web.companion": config.web.bind} if config.web.enabled else {}
            self.companions.keep(web | polling.companions(self.ticker.db))
        _bury_children()
        # Under load there may be no sleep in which to hear a stop or an edit.
        self._listen(0)

    def _sleep(self) -> bool:
        """Returns whether it ended because a clock fire is due."""
        db, launches, began = self.ticker.db, self.ticker.launches, time.monotonic()
        if began > self.rescan_at + _RESCAN_GIVES_WAY:
            return False
        due_at = cursors.next_due(db) or float("inf")
        batch = db.value(
            "SELECT count(*) FROM (SELECT 1 FROM cursors WHERE due_at = ? LIMIT ?)", due_at, MAX_BATCH
        )
        lead = _LAUNCHER_LEAD + batch * _LEAD_PER_RUN
        while not self.stopping:
            until_due = due_at - time.time()
            if until_due <= 0:
                return True
            if until_due <= lead:
                # Any other tick gives way to a fire that is about to be due.
                if launches.ready:
                    self._listen(until_due)
                else:
                    launches.get_ready(batch)
                continue
            if until_due > lead + 1:
                launches.discard_ready()
            until_tick = max(min(self.rescan_at, self.tick_at), began + _BETWEEN_RINGS) - time.monotonic()
            if until_tick <= 0:
                return False
            self._listen(min(until_tick, until_due - lead))
        return False

    def _listen(self, timeout: float) -> None:
        rings = self.bell.listen(timeout)
        self.stopping = self.stopping or self.bell.stop_asked
        if Ring.FILES.value in rings:
            self.rescan_at = min(self.rescan_at, time.monotonic())
        if rings:
            self.tick_at = min(self.tick_at, time.monotonic())

    def _is_still_the_daemon(self) -> bool:
        """The lock and the doorbell go with the state's folder, if that is deleted."""
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(self.lock), presence.lock_path(self.store).stat()):
                return True
        if not self.store.home.is_dir() and self.store.state.is_relative_to(self.store.home):
            self.stopping = "the store is gone"
            return False
        try:
            lock = presence.announce(self.store)
        except RefusedError:
            self.stopping = "another daemon has taken over"
            return False
        os.close(self.lock)
        self.lock = lock
        self.bell.hang_again()
        return True


def _bury_children() -> None:
    """Launchers are not waited for; and as a container's first process, the daemon inherits orphans."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
