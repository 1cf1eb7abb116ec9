"""All of a workflow's clock triggers as one series of fires."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from math import floor
from typing import NamedTuple, Protocol
from zlib import crc32
from zoneinfo import ZoneInfo

from px0.triggers import cron, instant, wallclock
from px0.triggers.batch import Batch, united
from px0.triggers.interval import Interval


class Cursor(NamedTuple):
    """Everything up to and including this point is dealt with.

    Fixed times on the clock of the workflow's zone count from `wall`, all others from `real`.
    The two differ only after the machine has changed zone.
    """

    real: float
    wall: float

    @classmethod
    def at(cls, instant: float) -> "Cursor":
        return cls(instant, instant)

    def moved(self, old_zone: ZoneInfo, new_zone: ZoneInfo) -> "Cursor":
        """Keeps the clock's reading, so that a fixed time neither repeats (west) nor is lost (east).

        If the cursor is old and nothing was owed at the last tick, advance it to that tick first: otherwise
        a schedule such as `*/30 9 * * *` owes the times that the new zone had before the machine came.
        """
        reading = wallclock.highest_reading(floor(self.wall), old_zone)
        return Cursor(self.real, wallclock.instant_of(reading, new_zone))

    def advanced(self, now: float) -> "Cursor":
        return Cursor(now, max(self.wall, now))


class Owed(NamedTuple):
    total: int
    newest: list[int]
    """The last few of them, in ascending order."""


class _Trigger(Protocol):
    @property
    def follows_wall(self) -> bool: ...

    def batches(self, first: int, last: int, zone: ZoneInfo) -> Iterator[Batch]:
        """Its fires from `first` to `last` inclusive, in order, with no empty batch."""


class Timetable:
    """Built from normalised texts. Every instant in and out includes `offset`, the jitter."""

    __slots__ = ("_offset", "_triggers", "_zone", "ends_at")

    def __init__(
        self,
        *,
        schedules: Sequence[str],
        every: float | None,
        at: str | None,
        rrule: str | None,
        until: str | None,
        zone: ZoneInfo,
        anchor: float,
        offset: int,
    ) -> None:
        self._zone, self._offset = zone, offset
        self.ends_at = None if until is None else instant.resolve_until(until, zone)
        self._triggers: list[_Trigger] = [cron.parse(expression) for expression in schedules]
        if every is not None:
            self._triggers.append(Interval(int(anchor), every))
        if at is not None:
            self._triggers.append(instant.At(at))
        if rrule is not None:
            from px0.triggers.rrule import recurrence

            self._triggers.append(recurrence(rrule, int(anchor), zone))

    def next_after(self, cursor: Cursor) -> int | None:
        firsts = [batch.first() for stream in self._streams(cursor) for batch in islice(stream, 1)]
        return min(firsts) + self._offset if firsts else None

    def upcoming(self, cursor: Cursor) -> Iterator[int]:
        return (fire + self._offset for batch in united(self._streams(cursor)) for fire in batch.fires())

    def owed(self, cursor: Cursor, now: float, keep: int) -> Owed:
        """The fires after the cursor, up to and including `now`."""
        total = 0
        recent: deque[Batch] = deque(maxlen=keep)
        for batch in united(self._streams(cursor, floor(now))):
            total += batch.bits.bit_count()
            recent.appendleft(batch)
        newest = islice((fire for batch in recent for fire in batch.newest_first()), keep)
        return Owed(total, sorted(fire + self._offset for fire in newest))

    def _streams(self, cursor: Cursor, through: int = wallclock.END) -> Iterator[Iterator[Batch]]:
        last = (through if self.ends_at is None else min(through, self.ends_at)) - self._offset
        for trigger in self._triggers:
            first = floor(cursor.wall if trigger.follows_wall else cursor.real) + 1 - self._offset
            if first <= last:
                yield trigger.batches(first, last, self._zone)


def jitter_offset(workflow_id: str, jitter_seconds: float) -> int:
    """From 0 up to but excluding the jitter; the same for one id in every process and on every machine."""
    return crc32(workflow_id.encode(errors="surrogateescape")) % max(1, int(jitter_seconds))
