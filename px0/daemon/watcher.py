"""A thread that rings the doorbell when a workflow or the config may have changed. Only ever a hint."""

import os
import threading
from contextlib import suppress

from px0 import doorbell, journal
from px0.store import Store

_STEP_MS = 500
"""watchfiles wakes this often when idle, and reports a change within two steps."""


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

            # It ends itself: given a `stop_event`, watchfiles would run Python at each idle step.
            for changes in watch(
                *roots,
                watch_filter=None,
                step=_STEP_MS,
                debounce=_STEP_MS,
                rust_timeout=0,
                recursive=False,
            ):
                paths = [path for _, path in changes]
                if any(path in roots or path.endswith("/workflows") for path in paths):
                    stop.set()
                if stop.is_set() or any(path.endswith((".yaml", ".yml")) for path in paths):
                    doorbell.ring(self.store, doorbell.Ring.FILES)
                if stop.is_set():
                    return
        except Exception as error:
            journal.record(
                self.store, "load", f"cannot watch for edits, which now wait for the next tick: {error}"
            )
