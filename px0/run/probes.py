"""The questions that gates ask of the machine. The loop has them asked by a chore, and reads the answers."""

import sys
import time
from collections.abc import Collection

from px0 import chores
from px0.config import split_address
from px0.state.database import Database
from px0.store import Store

AGAIN_AFTER = 5.0
_VALID_FOR = 90.0


def answers(db: Database, asked_at: float, now: float) -> dict[str, bool]:
    """Those that are fresh enough for a fire claimed at `asked_at`."""
    # A claim in the future is from before the clock went back.
    oldest = max(asked_at - 1 if asked_at <= now else 0, now - _VALID_FOR)
    return dict(db.rows("SELECT name, passed FROM probes WHERE checked_at BETWEEN ? AND ?", oldest, now + 5))


def ask(name: str) -> bool:
    if name == "ac_power":
        import psutil

        battery = psutil.sensors_battery()
        return battery is None or battery.power_plugged is not False
    return _has_default_route() if name == "route" else _accepts_connections(name)


def _has_default_route() -> bool:
    if sys.platform == "linux":
        from pathlib import Path

        def table(name: str) -> list[list[str]]:
            path = Path("/proc/net", name)
            return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

        return any(route[1] == route[7] == "00000000" for route in table("route")) or any(
            route[:2] == ["0" * 32, "00"] and route[9] != "lo" for route in table("ipv6_route")
        )
    from px0.process import capture

    commands = (["/sbin/route", "-n", "get", family, "default"] for family in ("-inet", "-inet6"))
    return any(b"interface:" in capture(command, timeout=5).stdout for command in commands)


def _accepts_connections(address: str) -> bool:
    import socket

    try:
        socket.create_connection(split_address(address), timeout=3).close()
    except (OSError, UnicodeError):
        return False
    return True


def refresh(db: Database, names: Collection[str]) -> None:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(32) as pool:
        results = list(zip(names, pool.map(ask, names), strict=True))
    db.write_many("REPLACE INTO probes VALUES (?, ?, ?)", [(*result, time.time()) for result in results])


def _main(store: Store, names: list[str]) -> None:
    with Database(store) as db:
        refresh(db, names)


if __name__ == "__main__":
    chores.main("probe", _main)
