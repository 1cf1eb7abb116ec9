"""`at` and `until`: single instants in ISO 8601."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from px0.durations import DAY
from px0.triggers import wallclock
from px0.triggers.batch import Batch

_EXAMPLE = "2027-03-01T09:00"
_SHAPE = (
    r"([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{8})"
    r"(?:(?: ?T ?| )([0-9][0-9:.,]*) ?(Z|UTC|[+-][0-9]{2}(?::?[0-5][0-9])?)?)?"
)


class At(NamedTuple):
    text: str

    @property
    def follows_wall(self) -> bool:
        return _read(self.text).moment.tzinfo is None

    def batches(self, first: int, last: int, zone: ZoneInfo) -> Iterator[Batch]:
        if first <= (fire := resolve(self.text, zone)) <= last:
            yield Batch(fire, 1)


class _Written(NamedTuple):
    moment: datetime
    has_time: bool


def normalise_instant(text: str) -> str:
    """Raises ValueError with a message for the user, as do the functions below."""
    moment, has_time = _read(text)
    if not has_time:
        raise ValueError(f'"{text}" has no time of day; write it like {moment.date()}T09:00')
    return moment.isoformat()


def normalise_until(text: str) -> str:
    moment, has_time = _read(text)
    return (moment if has_time else moment.date()).isoformat()


def resolve(text: str, zone: ZoneInfo) -> int:
    """A time without an offset is read in the zone, and a bare date is its midnight."""
    moment = _read(text).moment
    if moment.tzinfo is not None:
        return int(moment.timestamp())
    return wallclock.instant_of(wallclock.reading_of(moment), zone)


def resolve_until(text: str, zone: ZoneInfo) -> int:
    """The last instant that may fire: a bare date lasts to its end."""
    moment, has_time = _read(text)
    if has_time:
        return resolve(text, zone)
    return wallclock.instant_of(wallclock.reading_of(moment) + DAY, zone) - 1


@lru_cache(maxsize=1024)
def _read(text: str) -> _Written:
    tidy = " ".join(text.upper().split())
    found = re.fullmatch(_SHAPE, tidy)
    if not found:
        cause = "has no date" if re.match(r"T?[0-9]{1,2}(:| ?[AP]M)", tidy) else "is not an ISO 8601 time"
        raise ValueError(f'"{text}" {cause}; write it like {_EXAMPLE} or {_EXAMPLE}+01:00')
    day, time, offset = found.groups("")
    time = "0" + time if time[1:2] == ":" else time
    try:
        moment = datetime.fromisoformat(f"{day}T{time or '00:00'}{offset.replace('UTC', 'Z')}")
    except ValueError as error:
        cause = "" if "isoformat" in str(error) or "timedelta" in str(error) else f" ({error})"
        raise ValueError(f'"{text}" is not a real date and time{cause}; write it like {_EXAMPLE}') from None
    if not 1970 <= moment.year < wallclock.LAST_YEAR:
        raise ValueError(f'"{text}" has year {moment.year}; years go from 1970 to {wallclock.LAST_YEAR - 1}')
    return _Written(moment.replace(microsecond=0), bool(time))
