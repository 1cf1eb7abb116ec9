"""Whether a daemon serves the store. The proof is a held lock; what the file says counts only then."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from px0 import __version__, clock
from px0.errors import RefusedError
from px0.locks import is_held, try_lock
from px0.store import Store

READY = b"ready"
"""What a daemon tells the command that started it, after its first tick."""


class Presence(NamedTuple):
    pid: int
    started: float
    """By `clock.uptime`."""
    version: str


def lock_path(store: Store) -> Path:
    return store.locks / "daemon"


def find(store: Store) -> Presence | None:
    for _ in range(100):
        if not is_held(lock_path(store)):
            return None
        try:
            return Presence(*json.loads(lock_path(store).read_bytes()))
        except (OSError, ValueError, TypeError):
            clock.pause(0.01)
    return Presence(0, clock.uptime(), "unknown")


def announce(store: Store) -> int:
    """Become the store's daemon, for as long as the returned descriptor is open."""
    # More than one try, as a command that only looks has the lock for an instant.
    for _ in range(20):
        if (lock := try_lock(lock_path(store))) is not None:
            os.pwrite(
                lock, json.dumps(Presence(os.getpid(), clock.uptime(), __version__)).encode().ljust(128), 0
            )
            return lock
        clock.pause(0.01)
    other = find(store)
    raise RefusedError(
        f"a daemon serves {store.home} already (pid {other and other.pid}); see `px0 daemon status`"
    )
