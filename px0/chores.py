"""Slow work that is not a run: polls, probes, deliveries, housekeeping. Each is a detached process."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from px0 import doorbell, journal
from px0.errors import Px0Error
from px0.locks import is_held, try_lock
from px0.process import detach
from px0.store import Store


def _folder(store: Store) -> Path:
    return store.locks / "chores"


def start(
    store: Store, name: str, module: str, *arguments: str, niceness: int = 0
) -> "subprocess.Popen[bytes] | None":
    """Start a module whose entry is `chores.main`, unless a chore of this name is going."""
    lock = try_lock(_folder(store) / name)
    if lock is None:
        return None
    try:
        # The child inherits the lock, so the chore counts as going from this instant.
        process = detach(store.command(module, *arguments), keep=(lock,))
    finally:
        os.close(lock)
    if niceness:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, niceness)
    return process


def is_going(store: Store, name: str) -> bool:
    return is_held(_folder(store) / name)


def going(store: Store) -> list[str]:
    with suppress(FileNotFoundError):
        return [name for name in os.listdir(_folder(store)) if is_going(store, name)]
    return []


def single_use(kind: str) -> str:
    """A name for one of several chores of a kind that may go at once."""
    return f"{kind}.{os.urandom(6).hex()}"


def sweep(store: Store, now: float) -> None:
    """Remove the lock files of single-use names."""
    for path in _folder(store).glob("*.*"):
        with suppress(FileNotFoundError):
            if abs(now - path.stat().st_mtime) > 60 and not is_held(path):
                path.unlink()


def main(topic: str, work: Callable[[Store, list[str]], object]) -> None:
    """The entry of a chore's module. It logs what goes wrong, and wakes the loop when it is done."""
    store, arguments = Store.from_argv()
    try:
        work(store, arguments)
    except Px0Error as error:
        journal.record(store, topic, str(error))
        sys.exit(error.exit_code)
    except Exception as error:
        journal.record_crash(store, topic, error)
        sys.exit(1)
    doorbell.ring(store)
