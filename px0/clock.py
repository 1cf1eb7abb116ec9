"""The machine's clocks. Inside px0 an instant is seconds since the epoch."""

import select
import sys
import time
from functools import cache
from typing import NamedTuple


class Moment(NamedTuple):
    """All clocks, read together, so that sleep can be told from a step of the wall clock."""

    wall: float
    awake: float
    """Stands still while the machine sleeps."""
    uptime: float
    """Keeps counting while the machine sleeps."""
    boot: str


def read() -> Moment:
    return Moment(time.time(), time.monotonic(), uptime(), boot_id())


def uptime() -> float:
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    else:  # noqa: RET505 - mypy only skips the other platform's branch when it is an else
        return time.clock_gettime(time.CLOCK_MONOTONIC)


@cache
def boot_id() -> str:
    if sys.platform == "linux":
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read().strip()
    else:
        import subprocess

        return subprocess.check_output(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"], text=True).strip()


def iso(instant: float) -> str:
    """UTC with an offset, to the second: the form of every time in JSON and in logs."""
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(instant))


def stamp(instant: float) -> str:
    """UTC for a file's name, in which it sorts by time."""
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(instant))


def iso_or_none(instant: float | None) -> str | None:
    return None if instant is None else iso(instant)


def pause(length: float) -> None:
    """Like time.sleep, which fails under libfaketime, the usual way to try a schedule."""
    select.select([], [], [], max(0.0, length))
