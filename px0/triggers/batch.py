"""Many fires as the bits of one integer, so that a day of them is cut, merged and counted at once."""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Batch(NamedTuple):
    """Bit n is set if there is a fire n seconds after `start`."""

    start: int
    bits: int

    def since(self, first: int) -> "Batch":
        return self if first <= self.start else Batch(first, self.bits >> (first - self.start))

    def through(self, last: int) -> "Batch":
        width = last - self.start + 1
        if width >= self.bits.bit_length():
            return self
        return Batch(self.start, self.bits & ((1 << max(0, width)) - 1))

    def first(self) -> int:
        return self.start + (self.bits ^ (self.bits - 1)).bit_length() - 1

    def fires(self) -> Iterator[int]:
        digits = bin(self.bits)
        position = len(digits)
        while (position := digits.rfind("1", 0, position)) >= 0:
            yield self.start + len(digits) - 1 - position

    def newest_first(self) -> Iterator[int]:
        bits = self.bits
        while bits:
            top = bits.bit_length() - 1
            yield self.start + top
            bits ^= 1 << top


def repeated(bits: int, step: int, times: int) -> int:
    """Copies of a pattern no wider than `step`, that far apart."""
    copies = 1
    while copies < times:
        more = min(copies, times - copies)
        bits |= bits << (more * step)
        copies += more
    return bits


def times_of_day(hours: Iterable[int], minutes: Iterable[int], seconds: Iterable[int]) -> int:
    """Every combination, as bits from midnight."""
    in_minute = sum(1 << second for second in seconds)
    in_hour = sum(in_minute << (60 * minute) for minute in minutes)
    return sum(in_hour << (3600 * hour) for hour in hours)


def united(streams: Iterable[Iterator[Batch]]) -> Iterator[Batch]:
    """Streams, each ordered by start, as one whose batches are never empty and never overlap."""
    held = Batch(0, 0)
    for batch in heapq.merge(*streams):
        if held.bits:
            if (done := held.through(batch.start - 1)).bits:
                yield done
            batch = Batch(batch.start, batch.bits | held.since(batch.start).bits)
        held = batch
    if held.bits:
        yield held
