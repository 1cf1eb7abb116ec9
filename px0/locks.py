"""Liveness and mutual exclusion by flock, which the kernel releases however its holder ends."""

import fcntl
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from px0.files import open_private


def try_lock(path: Path | str) -> int | None:
    """A descriptor that holds the lock until it is closed; None if another process has it."""
    descriptor = open_private(path, os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


@contextmanager
def holding(descriptor: int) -> Iterator[None]:
    """Wait for the lock on an open file, and hold it for the block."""
    # A command suspended by Ctrl-Z just now would stall every tick, so that waits for the block's end.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Like `holding`, by the file's path."""
    descriptor = open_private(path, os.O_RDWR)
    try:
        with holding(descriptor):
            yield
    finally:
        os.close(descriptor)


def is_held(path: Path | str) -> bool:
    """Looking takes a shared lock for an instant, in which `try_lock` elsewhere can fail."""
    try:
        with open(path, "rb", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
