"""Ending a child and all that it started: SIGTERM, then SIGKILL for what is left."""

import os
import signal
import sys
import time
from contextlib import suppress

import psutil

from px0.clock import pause
from px0.process import TREE_VARIABLE

GRACE = 5.0


def end_tree(leader: int, mark: str) -> None:
    members = _members(leader, mark, set())
    _send(members, signal.SIGTERM, signal.SIGCONT)
    deadline = time.monotonic() + GRACE
    while any(map(_lives, members)) and time.monotonic() < deadline:
        pause(0.02)
    # Again and again, as a process can fork between being found and being killed.
    for _ in range(50):
        if not (members := _members(leader, mark, members)):
            return
        _send(members, signal.SIGKILL)
        pause(0.02)


def _members(leader: int, mark: str, known: set[psutil.Process]) -> set[psutil.Process]:
    """Those in the leader's session, those that carry its mark, and all their descendants."""
    found: set[psutil.Process] = set()
    children: dict[int, list[psutil.Process]] = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            children.setdefault(process.ppid(), []).append(process)
            if (
                process in known
                or os.getsid(process.pid) == leader
                or mark in process.environ().get(TREE_VARIABLE, "")
            ):
                found.add(process)
    unvisited = list(found)
    while unvisited:
        descendants = set(children.get(unvisited.pop().pid, ())) - found
        found |= descendants
        unvisited += descendants
    return set(filter(_lives, found))


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _birth(process: psutil.Process) -> tuple[float, int]:
    with suppress(psutil.Error):
        return process.create_time(), process.pid
    return 0, process.pid


def _send(members: set[psutil.Process], *numbers: signal.Signals) -> None:
    """All are stopped first, the oldest first: a shell that saw its child die would run its next command."""
    by_age = sorted(members, key=_birth)
    for number in (signal.SIGSTOP, *numbers):
        # The kernel hangs up a group that is still stopped when its parent dies.
        for process in reversed(by_age) if number == signal.SIGCONT else by_age:
            with suppress(psutil.Error):
                process.send_signal(number)


if __name__ == "__main__":
    end_tree(int(sys.argv[1]), sys.argv[2])
