"""The days and times that a recurrence rule selects, with a bound on every search.

dateutil cannot be stopped while it looks for an occurrence, and it always walks from DTSTART. So it is
only ever asked which days of a single year pass the rule's filters. INTERVAL and BYSETPOS are arithmetic
on the answer, and cost the same however long ago the rule started.
"""

from calendar import isleap
from collections.abc import Iterator
from datetime import MAXYEAR, date, datetime
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from px0.durations import DAY, HOUR, MINUTE
from px0.triggers import wallclock
from px0.triggers.batch import Batch, repeated, times_of_day
from px0.triggers.rruletext import Frequency, Rule

LONGEST_GAP = 50
"""Years without a fire, after which a rule is taken to have no more."""

_times_of_day = lru_cache(maxsize=64)(times_of_day)


class _Filters(NamedTuple):
    week_start: int
    byday: tuple[tuple[int, int], ...]
    bymonth: tuple[int, ...]
    byweekno: tuple[int, ...]
    byyearday: tuple[int, ...]
    bymonthday: tuple[int, ...]


def readings(rule: Rule, start: int, first_day: int, last_day: int) -> Iterator[Batch]:
    """Each day's fires, without regard to COUNT and UNTIL, or to fires before the reading `start`."""
    last_day = min(last_day, wallclock.END // DAY)
    select = _within_days if rule.frequency < Frequency.DAILY else _on_whole_days
    # BYSETPOS counts from the beginning of the period, which is at most this long ago.
    scan_from = first_day - (rule.frequency // DAY + 3 if rule.bysetpos else 0)
    fired = first_day
    for day, times in select(rule, start, _passing_days(_filters(rule, start), scan_from)):
        if day > last_day or day - fired > LONGEST_GAP * 366:
            return
        if times and day >= first_day:
            fired = day
            yield Batch(day * DAY, times)


def _within_days(rule: Rule, start: int, days: Iterator[int]) -> Iterator[tuple[int, int]]:
    unit, step = rule.frequency.value, rule.frequency * rule.interval
    minutes = rule.byminute or ((start // MINUTE % 60,) if unit > MINUTE else tuple(range(60)))
    seconds = rule.bysecond or ((start % 60,) if unit > 1 else tuple(range(60)))
    allowed = _times_of_day(rule.byhour or tuple(range(24)), minutes, seconds)
    in_period = (1 << unit) - 1
    if rule.bysetpos:
        offsets = times_of_day((0,), minutes if unit == HOUR else (0,), seconds if unit > 1 else (0,))
        choice = list(Batch(0, offsets).fires())
        in_period = sum(1 << choice[index] for index in _positions(rule, len(choice)))
    periods = repeated(in_period, step, DAY // step + 1)
    for day in days:
        lead = (start - start % unit - day * DAY) % step
        yield day, periods << lead & allowed if lead < DAY else 0


def _on_whole_days(rule: Rule, start: int, days: Iterator[int]) -> Iterator[tuple[int, int]]:
    times = _times_of_day(
        rule.byhour or (start // HOUR % 24,),
        rule.byminute or (start // MINUTE % 60,),
        rule.bysecond or (start % 60,),
    )
    choice = list(Batch(0, times).fires()) if rule.bysetpos else []
    picks: dict[int, dict[int, int]] = {}  # by the number of days in a period: the times on each
    origin = _period(rule, start // DAY)
    for period, group in groupby(days, lambda day: _period(rule, day)):
        if (period - origin) % rule.interval:
            yield next(group), 0
        elif not rule.bysetpos:
            yield from ((day, times) for day in group)
        else:
            members = list(group)
            if len(members) not in picks:
                picked = picks[len(members)] = {0: 0}
                for position in _positions(rule, len(members) * len(choice)):
                    index, time = divmod(position, len(choice))
                    picked[index] = picked.get(index, 0) | 1 << choice[time]
            yield from ((members[index], bits) for index, bits in picks[len(members)].items())


def _positions(rule: Rule, size: int) -> list[int]:
    return sorted({nth - 1 if nth > 0 else size + nth for nth in rule.bysetpos if abs(nth) <= size})


def _period(rule: Rule, day: int) -> int:
    if rule.frequency == Frequency.DAILY:
        return day
    if rule.frequency == Frequency.WEEKLY:
        return (day + 3 - rule.week_start) // 7  # day 0 was a Thursday
    moment = wallclock.as_datetime(day * DAY)
    return moment.year if rule.frequency == Frequency.YEARLY else moment.year * 12 + moment.month


def _filters(rule: Rule, start: int) -> _Filters:
    """What the rule leaves open is taken from its start, as RFC 5545 asks."""
    moment = wallclock.as_datetime(start)
    byday, bymonth, bymonthday = rule.byday, rule.bymonth, rule.bymonthday
    if not (byday or bymonthday or rule.byyearday):
        if rule.frequency == Frequency.WEEKLY or rule.byweekno:
            byday = ((moment.weekday(), 0),)
        elif rule.frequency >= Frequency.MONTHLY:
            bymonthday = (moment.day,)
            if rule.frequency == Frequency.YEARLY:
                bymonth = bymonth or (moment.month,)
    if rule.frequency == Frequency.MONTHLY:
        bymonth = bymonth or tuple(range(1, 13))  # makes 2TU count within the month
    return _Filters(rule.week_start, byday, bymonth, rule.byweekno, rule.byyearday, bymonthday)


def _passing_days(filters: _Filters, first_day: int) -> Iterator[int]:
    passed = first_year = wallclock.as_datetime(first_day * DAY).year
    for year in range(first_year, wallclock.LAST_YEAR + 1):
        new_year = wallclock.day_of(date(year, 1, 1))
        if offsets := _days_of_year(filters, _YEAR_LIKE[_calendar(year)]):
            passed = year
        elif year - passed > LONGEST_GAP:
            return
        yield from (new_year + offset for offset in offsets if new_year + offset >= first_day)


def _calendar(year: int) -> tuple[int, bool, bool]:
    """All that a year's dates, weekdays and week numbers depend on."""
    return date(year, 1, 1).weekday(), isleap(year), isleap(year - 1)


_YEAR_LIKE = {_calendar(year): year for year in range(2001, 2029)}


@lru_cache(maxsize=2048)
def _days_of_year(filters: _Filters, year: int) -> tuple[int, ...]:
    from dateutil import rrule

    new_year = datetime(year, 1, 1)  # noqa: DTZ001 - only its date is used
    # dateutil would intersect numbered weekdays with plain ones, so each sort is asked for alone.
    plain = [rrule.weekday(day) for day, nth in filters.byday or [(day, 0) for day in range(7)] if not nth]
    numbered = [rrule.weekday(day, nth) for day, nth in filters.byday if nth]
    offsets = {
        (found - new_year).days
        for weekdays in (plain, numbered)
        if weekdays
        for found in rrule.rrule(
            rrule.YEARLY,
            new_year,
            interval=MAXYEAR,  # the second period is past the end of time, which stops the search
            wkst=filters.week_start,
            byweekday=weekdays,
            bymonth=filters.bymonth or None,
            byweekno=filters.byweekno or None,
            byyearday=filters.byyearday or None,
            bymonthday=filters.bymonthday or None,
        )
    }
    return tuple(sorted(offsets))
