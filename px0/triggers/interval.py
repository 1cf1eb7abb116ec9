"""`every`: fires a fixed length of real time apart."""

from collections.abc import Iterator
from math import gcd
from typing import NamedTuple
from zoneinfo import ZoneInfo

from px0.durations import DAY
from px0.triggers.batch import Batch, repeated


class Interval(NamedTuple):
    """Fire k, from 1 up, is at `anchor + k * every`, rounded down to the second."""

    anchor: int
    every: float

    @property
    def follows_wall(self) -> bool:
        return False

    def batches(self, first: int, last: int, zone: ZoneInfo) -> Iterator[Batch]:
        millis = max(1000, round(self.every * 1000))
        # A fractional interval is back on a whole second after `cycle` fires, which take `span` seconds.
        cycle, span = 1000 // gcd(millis, 1000), millis // gcd(millis, 1000)
        number = wanted = max(1, -((self.anchor - first) * 1000 // millis))
        while (fire := self.anchor + number * millis // 1000) <= last:
            # Most callers want only the first fire, so it comes alone.
            if number == wanted or number % cycle or span > DAY:
                yield Batch(fire, 1)
                number += 1
            else:
                cycles = min(DAY, last - fire) // span + 1
                pattern = sum(1 << (index * millis // 1000) for index in range(cycle))
                yield Batch(fire, repeated(pattern, span, cycles)).through(last)
                number += cycles * cycle
