"""Time zones by name, and the one this machine is in."""

import os
import time
from datetime import datetime
from functools import cache, lru_cache
from importlib import import_module
from zoneinfo import ZoneInfo

from px0.durations import WEEK
from px0.phrasing import nearest

_LOCALTIME = "/etc/localtime"


@lru_cache(maxsize=1024)
def zone_named(name: str) -> ZoneInfo:
    """Forgives case and spaces. Raises ValueError with a message for the user."""
    wanted = "/".join("_".join(part.split()) for part in name.lower().split("/"))
    if wanted in _names():
        return ZoneInfo(_names()[wanted])
    spellings = {short.rpartition("/")[2]: key for short, key in _names().items()} | _names()
    hint = nearest(wanted[:100], list(spellings))
    if hint and not any(character.isdigit() for character in wanted):  # Etc/GMT+2 is UTC-2: never suggest it
        close = hint.split('"')[1]
        raise ValueError(f'"{name}" is not a time zone{hint.replace(close, spellings[close])}')
    raise ValueError(f'"{name}" is not a time zone; use an IANA name such as Europe/Berlin or UTC')


def machine_zone() -> ZoneInfo:
    """The zone as it is now: `TZ` if that is set, else the system's setting."""
    setting = os.environ.get("TZ", _LOCALTIME).removeprefix(":")
    path = os.path.realpath(setting) if setting.startswith("/") else setting
    name = path.rpartition("zoneinfo/")[2].rpartition("zoneinfo.default/")[2].removeprefix("posix/")
    if key := _names().get(name.lower() or "utc"):
        return ZoneInfo(key)
    try:
        changed = os.stat(path).st_ctime_ns
    except OSError:
        changed = 0
    return _zone_like_the_system(setting, changed)


@cache
def _names() -> dict[str, str]:
    """Lower case to proper spelling, from tzdata's list: zoneinfo's own opens every zone's file."""
    with open(os.path.join(import_module("tzdata").__path__[0], "zones"), encoding="ascii") as file:
        return {key.lower(): key for key in file.read().split()}


@lru_cache(maxsize=1)
def _zone_like_the_system(setting: str, changed: int) -> ZoneInfo:
    """For a copied zone file or a POSIX rule in `TZ`: a named zone that keeps the same time all year.

    The arguments are only the cache's key.
    """
    time.tzset()
    now = int(time.time())
    offsets = {instant: time.localtime(instant).tm_gmtoff for instant in range(now, now + 53 * WEEK, WEEK)}
    plain_first = sorted(_names().values(), key=lambda key: not key.startswith("Etc/"))
    for key in (_configured_name(), "UTC", *plain_first):
        zone = ZoneInfo(key)
        if all(_offset(zone, instant) == offset for instant, offset in offsets.items()):
            return zone
    return ZoneInfo("UTC")


def _offset(zone: ZoneInfo, instant: int) -> float | None:
    offset = datetime.fromtimestamp(instant, zone).utcoffset()
    return None if offset is None else offset.total_seconds()


def _configured_name() -> str:
    import warnings

    import tzlocal

    try:
        with warnings.catch_warnings(action="ignore"):
            tzlocal.reload_localzone()
            return _names()[tzlocal.get_localzone_name().lower()]
    except (LookupError, ValueError, OSError, AttributeError):  # none is set, or the settings disagree
        return "UTC"
