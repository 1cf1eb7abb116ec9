"""A thread that rings the doorbell when a workflow or the config may have changed. Only ever a hint."""

import os
import threading
from contextlib import suppress
from itertools import count

from px0 import clock, doorbell, journal
from px0.store import Store

_LOOK_EVERY = 1.0


class _Pacer:
    """A stop event that does watchfiles' waiting for it.

    watchfiles asks its stop event before each look, and reports a change at the second look that sees it.
    Left to its own even steps, it must wake twice as often to be as quick.
    """

    def __init__(self, stop: threading.Event) -> None:
        self._stop, self._looks = stop, count()

    def is_set(self) -> bool:
        if next(self._looks) % 2 == 0:
            clock.pause(_LOOK_EVERY)
        return self._stop.is_set()


class Watcher:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._roots: dict[str, int] = {}
        self._stop = threading.Event()

    def keep(self) -> bool:
        """watchfiles goes silent once a folder is replaced, so start anew when one has been. Returns whether it did."""
        roots = {}
        for folder in (self.store.home, self.store.workflows):
            with suppress(OSError):
                roots[os.path.realpath(folder)] = folder.stat().st_ino
        if roots == self._roots and not self._stop.is_set():
            return False
        self._stop.set()
        self._roots, self._stop = roots, threading.Event()
        threading.Thread(target=self._watch, args=(list(roots), self._stop), daemon=True).start()
        return True

    def _watch(self, roots: list[str], stop: threading.Event) -> None:
        try:
            from watchfiles import watch

            for changes in watch(
                *roots,
                watch_filter=None,
                step=0,
                debounce=0,
                stop_event=_Pacer(stop),
                rust_timeout=0,
                recursive=False,
            ):
                paths = [path for _, path in changes]
                if any(path in roots or path.endswith("/workflows") for path in paths):
                    stop.set()
                if stop.is_set() or any(path.endswith((".yaml", ".yml")) for path in paths):
                    doorbell.ring(self.store, doorbell.Ring.FILES)
        except Exception as error:
            journal.record(
                self.store, "load", f"cannot watch for edits, which now wait for the next tick: {error}"
            )
