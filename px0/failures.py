"""Putting a failure of the disk or the database in a user's terms."""

import errno
import sqlite3
from contextlib import suppress
from os import statvfs

from px0.store import Store

LOW_SPACE = 1 << 20


def free_space(store: Store) -> int | None:
    with suppress(OSError):
        disk = statvfs(store.state)
        return disk.f_bavail * disk.f_frsize
    return None


def is_full_disk(error: BaseException, store: Store) -> bool:
    if (
        getattr(error, "errno", None) == errno.ENOSPC
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    ):
        return True
    # SQLite also reports a full disk as an I/O error, or as a file that it cannot open.
    free = free_space(store) if isinstance(error, sqlite3.Error | OSError) else None
    return free is not None and free < LOW_SPACE


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def explain(error: BaseException, store: Store) -> str:
    if is_full_disk(error, store):
        return (
            f"the disk that holds {store.state} is full; no fire is lost, and all resumes once there is room"
        )
    if isinstance(error, sqlite3.Error):
        return f"cannot use the state {store.database}: {error}; try `px0 doctor`"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
