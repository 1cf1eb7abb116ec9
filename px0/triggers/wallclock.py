"""From readings of a zone's clock to instants, by Debian cron's rules for daylight saving.

A reading is seconds since 1970-01-01 00:00 on that clock, and a day is days since that date.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from px0.durations import DAY
from px0.triggers.batch import Batch

_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - a reading has no zone
LAST_YEAR = 9998  # leaves datetime room for any offset

Readings = Callable[[int, int], Iterator[Batch]]
"""Given a first and a last day, a batch of readings from midnight for each day that has fires."""


class _Offsets(NamedTuple):
    """A day's offsets from UTC; if they differ, the clock is reset at the instant `change`."""

    before: int
    after: int
    change: int


def day_of(calendar_date: date) -> int:
    return calendar_date.toordinal() - _EPOCH.toordinal()


END = day_of(date(LAST_YEAR, 12, 30)) * DAY
"""Nothing fires after this instant."""


def reading_of(moment: datetime) -> int:
    return day_of(moment) * DAY + moment.hour * 3600 + moment.minute * 60 + moment.second


def as_datetime(reading: int) -> datetime:
    return _EPOCH + timedelta(0, reading)


def reading_at(instant: int, zone: ZoneInfo) -> int:
    return reading_of(datetime.fromtimestamp(instant, zone))


def highest_reading(instant: int, zone: ZoneInfo) -> int:
    """The furthest the clock has got: in a repeated hour, the end of its first pass."""
    reading = reading_at(instant, zone)
    before, after, change = _offsets(reading // DAY, zone)
    return max(reading, change + before - 1) if before != after and instant >= change else reading


def instant_of(reading: int, zone: ZoneInfo) -> int:
    """The first pass of a repeated time, and the end of the gap for one that does not exist."""
    before, after, change = _offsets(reading // DAY, zone)
    if before == after or reading < change + before:
        return reading - before
    return max(change, reading - after)


def fires_of(readings: Readings, zone: ZoneInfo, first: int, last: int, *, fixed: bool) -> Iterator[Batch]:
    """The instants from `first` to `last`.

    Fixed times fire once each, as `instant_of` has it. The others fire whenever the clock shows them:
    in both passes of a repeated hour, and not at all in a gap.
    """
    # A gap that ends at `first` may belong to the day before, hence the second earlier. An offset is
    # less than a day, so the day after the last in UTC is late enough in any zone.
    for day in readings(reading_at(first - 1, zone) // DAY, last // DAY + 1):
        batch = _on_real_time(day, zone, fixed).since(first).through(last)
        if batch.bits:
            yield batch


def _on_real_time(day: Batch, zone: ZoneInfo, fixed: bool) -> Batch:
    before, after, change = _offsets(day.start // DAY, zone)
    if before == after:
        return Batch(day.start - before, day.bits)
    stopped, resumed = change + before, change + after
    early = day.through(stopped - 1)
    late = day.since(max(stopped, resumed) if fixed else resumed)
    start = day.start - max(before, after)
    bits = early.bits << (early.start - before - start) | late.bits << (late.start - after - start)
    if fixed and day.since(stopped).through(resumed - 1).bits:
        bits |= 1 << (change - start)
    return Batch(start, bits)


@lru_cache(maxsize=2048)
def _offsets(day: int, zone: ZoneInfo) -> _Offsets:
    midnight = day * DAY
    # For a time in a gap or a repeated hour, fold 0 gives the offset before the change and fold 1 after.
    before, after = (
        reading - int(as_datetime(reading).replace(tzinfo=zone, fold=fold).timestamp())
        for reading, fold in ((midnight, 0), (midnight + DAY - 1, 1))
    )
    if before == after:
        return _Offsets(before, after, 0)
    span = range(midnight - max(before, after), midnight + DAY - min(before, after))
    index = bisect_left(span, True, key=lambda instant: reading_at(instant, zone) - instant == after)
    return _Offsets(before, after, span.start + index)
