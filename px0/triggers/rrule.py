"""`rrule`: RFC 5545 recurrence rules. Their times are fixed times on the wall clock."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

from px0.durations import DAY
from px0.triggers import rruledays, rruletext, wallclock
from px0.triggers.batch import Batch
from px0.triggers.rruledays import LONGEST_GAP
from px0.triggers.rruletext import Frequency, Rule

LONGEST_COUNT = 100
"""Years within which a rule must reach its COUNT."""

_TRIAL_START = 10957 * DAY  # 2000-01-01, on which to try a rule that has no DTSTART


class Recurrence(NamedTuple):
    rule: Rule
    start: int
    """A reading of the rule's clock."""

    @property
    def follows_wall(self) -> bool:
        return self.rule.start is None or self.rule.start.zone is None

    def batches(self, first: int, last: int, zone: ZoneInfo) -> Iterator[Batch]:
        start, until = self.rule.start, self.rule.until
        if start and start.zone:
            zone = ZoneInfo(start.zone)
        if until:
            last = min(last, until.reading if until.zone else wallclock.instant_of(until.reading, zone))
        return wallclock.fires_of(self._readings, zone, first, last, fixed=True)

    def _readings(self, first_day: int, last_day: int) -> Iterator[Batch]:
        earliest = self.start if self.rule.start else first_day * DAY
        latest = _last_counted(self.rule, self.start) if self.rule.total else wallclock.END
        first_day, last_day = max(first_day, earliest // DAY), min(last_day, latest // DAY)
        for day in rruledays.readings(self.rule, self.start, first_day, last_day):
            kept = day.since(earliest).through(latest)
            yield Batch(day.start, kept.bits << (kept.start - day.start))


@lru_cache(maxsize=1024)
def normalise(text: str) -> str:
    """The spelling that equal rules share. Raises ValueError with a message for the user."""
    rule = parse(text)
    try:
        _check(rule)
    except ValueError as error:
        raise ValueError(f'"{_shown(text)}" {error}') from None
    return str(rule)


def has_start(text: str) -> bool:
    return parse(text).start is not None


def recurrence(text: str, anchor: int, zone: ZoneInfo) -> Recurrence:
    """A rule without DTSTART takes what it leaves open from midnight on the day of `anchor`."""
    rule = parse(text)
    if rule.start:
        return Recurrence(rule, rule.start.reading)
    day = wallclock.reading_at(anchor, zone) // DAY
    if rule.frequency >= Frequency.MONTHLY:
        day -= max(0, wallclock.as_datetime(day * DAY).day - 28)  # a day that every month has
    return Recurrence(rule, day * DAY)


@lru_cache(maxsize=4096)
def parse(text: str) -> Rule:
    try:
        return rruletext.read(text)
    except ValueError as error:
        raise ValueError(f'"{_shown(text)}" {error}') from None


def _shown(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 120 else f"{line[:117]}..."


def _check(rule: Rule) -> None:
    step = rule.frequency * rule.interval
    if rule.start is None and (rule.total or (rule.interval > 1 and DAY % step)):
        part = "COUNT" if rule.total else "INTERVAL"
        raise ValueError(f"has {part} but nothing to count from; add a start, like DTSTART=20270301T090000")
    if step > LONGEST_GAP * (12 * Frequency.MONTHLY if rule.frequency == Frequency.MONTHLY else 365 * DAY):
        raise ValueError(f"has an INTERVAL longer than the limit of {LONGEST_GAP} years")
    start = rule.start.reading if rule.start else _TRIAL_START
    uncounted = Recurrence(rule._replace(total=None), start)
    if not any(uncounted.batches(start - DAY, wallclock.END, ZoneInfo("UTC"))):
        within = "between its start and UNTIL" if rule.until else f"in {LONGEST_GAP} years"
        raise ValueError(f"never fires: no time {within} matches all of its parts")
    if rule.total:
        _last_counted(rule, start)


@lru_cache(maxsize=4096)
def _last_counted(rule: Rule, start: int) -> int:
    """The reading of the fire that uses up COUNT."""
    left = rule.total or 0
    for whole_day in rruledays.readings(rule, start, start // DAY, start // DAY + LONGEST_COUNT * 366):
        day = whole_day.since(start)
        if (fires := day.bits.bit_count()) >= left:
            return next(islice(day.fires(), left - 1, None))
        left -= fires
    raise ValueError(f"does not reach its COUNT within the limit of {LONGEST_COUNT} years; remove COUNT")
