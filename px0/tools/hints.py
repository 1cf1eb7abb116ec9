"""The daemon's companion that makes a `files` source due when its folder changes. Only ever a hint."""

import json
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from watchfiles import watch

from px0 import doorbell, journal
from px0.clock import pause
from px0.state import sources
from px0.state.database import Database
from px0.store import Store
from px0.tools.globs import Glob

_STEP_MS = 500
"""watchfiles wakes this often when idle, and reports a change within two steps."""
_CHECK_ROOTS_EVERY = 3

Watched = list[tuple[int, Glob]]


def _hint(store: Store, source_ids: set[int]) -> None:
    # Opened each time, as the state may have been replaced; making a new one is the tick's business.
    if source_ids and store.database.exists():
        with suppress(sqlite3.Error, OSError), Database(store, durable=False) as db:
            sources.make_due(db, source_ids, time.time())
        doorbell.ring(store)


def _identities(watched: Watched) -> dict[str, tuple[int, int]]:
    found = {}
    for _, glob in watched:
        with suppress(OSError):
            folder = os.stat(glob.root)
            found[glob.root] = folder.st_dev, folder.st_ino
    return found


def _touched(watched: Watched, paths: Iterable[str]) -> set[int]:
    return {
        source
        for source, glob in watched
        if any(
            path.startswith(glob.root)
            and (glob.fits_name(os.path.basename(path)) or (len(glob.parts) > 1 and os.path.isdir(path)))
            for path in paths
        )
    }


def _follow(store: Store, watched: Watched, recursive: bool) -> None:
    """Until a folder comes, goes or is replaced, after which watchfiles would be silent about it."""
    roots = _identities(watched)
    # What came while the watcher was starting is found by one more scan.
    missed = {source for source, _ in watched}
    while not roots and not _identities(watched):
        pause(_CHECK_ROOTS_EVERY)
    if not roots:
        return
    for changes in watch(
        *roots,
        watch_filter=None,
        step=_STEP_MS,
        debounce=_STEP_MS,
        rust_timeout=_CHECK_ROOTS_EVERY * 1000,
        yield_on_timeout=True,
        recursive=recursive,
        force_polling=False,
        ignore_permission_denied=True,
    ):
        paths = {path for _, path in changes}
        _hint(store, missed | _touched(watched, paths))
        missed = set()
        if paths & roots.keys() or _identities(watched) != roots:
            return


def _keep_following(store: Store, watched: Watched, recursive: bool) -> None:
    try:
        while True:
            with suppress(FileNotFoundError):
                _follow(store, watched, recursive)
            pause(_STEP_MS / 1000)
    except Exception as error:
        journal.record(store, "watch", f"cannot watch for files, which now wait for the next tick: {error}")


def main() -> None:
    store, _ = Store.from_argv()
    os.nice(10)
    with Database(store, durable=False) as db:
        wanted = sources.live_files(db)
    groups: dict[bool, Watched] = {}
    for source, signature in wanted:
        for glob in (Glob.read(path, store.home) for path in json.loads(signature)):
            if not glob.is_within(store.state):
                root = os.path.realpath(glob.root)
                # Watching the state would have every poll cause the next.
                holds_state = Path(os.path.realpath(store.state)).is_relative_to(root)
                recursive = len(glob.parts) > 1 and not holds_state
                groups.setdefault(recursive, []).append((source, glob._replace(root=root)))
    for recursive, watched in groups.items():
        threading.Thread(target=_keep_following, args=(store, watched, recursive), daemon=True).start()
    sys.stdin.buffer.read()
    # A normal exit can abort while a thread is inside watchfiles.
    os._exit(0)


if __name__ == "__main__":
    main()
