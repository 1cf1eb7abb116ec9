"""Cron expressions, with Debian cron's rules for days and for daylight saving."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from px0.durations import DAY
from px0.phrasing import counted, nearest
from px0.triggers import cronfields, wallclock
from px0.triggers.batch import Batch, times_of_day
from px0.triggers.cronfields import Values

LONGEST = 1000

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_EVERY_CALENDAR = range(2000, 2028)  # these years start on every weekday, both as leap years and not

_times_of_day = lru_cache(maxsize=64)(times_of_day)


class Cron(NamedTuple):
    seconds: Values
    minutes: Values
    hours: Values
    month_days: Values
    months: Values
    weekdays: Values
    years: Values

    @property
    def follows_wall(self) -> bool:
        return not (self.minutes.starred or self.hours.starred)

    @property
    def either_day(self) -> bool:
        """One of the two day fields is enough, unless one starts with `*`: then both must match."""
        return not (self.month_days.starred or self.weekdays.starred)

    def batches(self, first: int, last: int, zone: ZoneInfo) -> Iterator[Batch]:
        return wallclock.fires_of(self._readings, zone, first, last, fixed=self.follows_wall)

    def days_in(self, year: int, month: int) -> tuple[int, ...]:
        return _days_in(self.month_days, self.weekdays, self.either_day, year, month)

    def _readings(self, first_day: int, last_day: int) -> Iterator[Batch]:
        times = _times_of_day(self.hours.numbers, self.minutes.numbers, self.seconds.numbers)
        start = wallclock.as_datetime(first_day * DAY)
        for year in range(start.year, wallclock.LAST_YEAR + 1) if self.years.full else self.years.numbers:
            for month in self.months.numbers:
                if (year, month) < (start.year, start.month):
                    continue
                for day in self.days_in(year, month):
                    if day > last_day:
                        return
                    if day >= first_day:
                        yield Batch(day * DAY, times)


@lru_cache(maxsize=4096)
def normalise(expression: str) -> str:
    """The spelling that equal schedules share. Raises ValueError with a message for the user."""
    cron = parse(expression)
    years = _EVERY_CALENDAR if cron.years.full else cron.years.numbers
    if not any(cron.days_in(year, month) for year in years for month in cron.months.numbers):
        raise ValueError(f'"{expression.strip()}" never fires: its months have no such day')
    if cron.either_day and (cron.month_days.full or cron.weekdays.full):
        cron = cron._replace(
            month_days=cronfields.read(cronfields.MONTH_DAY, "*"),
            weekdays=cronfields.read(cronfields.WEEKDAY, "*"),
        )
    # A star is written only where it leaves the daylight-saving rule and the day rule as they are.
    time_star, day_star = not cron.follows_wall, not cron.either_day
    stars = (True, time_star, time_star, day_star, True, day_star, cron.years.full)
    fields = [
        cronfields.spell(field, values, may_star=star)
        for field, values, star in zip(cronfields.FIELDS, cron, stars, strict=True)
    ]
    if cron.years.full:
        fields = fields[1:6] if fields[0] == "0" else fields[:6]
    return " ".join(fields)


@lru_cache(maxsize=4096)
def parse(expression: str) -> Cron:
    if len(expression) > LONGEST:
        raise ValueError(f'"{expression[:30]}..." is longer than the limit of {LONGEST} characters')
    shown = " ".join(expression.split())
    try:
        return Cron(*map(cronfields.read, cronfields.FIELDS, _seven_fields(shown.lower())))
    except ValueError as error:
        raise ValueError(f'"{shown}" {error}') from None


def _seven_fields(text: str) -> list[str]:
    if text == "@reboot":
        raise ValueError('is not a time; write "on_start: true" under trigger')
    if text.startswith("@every"):
        raise ValueError('is not cron; write an interval like "every: 90m" under trigger')
    if text.startswith("@") and text not in _NICKNAMES:
        hint = nearest(text, list(_NICKNAMES)) or f"; use one of {', '.join(_NICKNAMES)}"
        raise ValueError(f"is not a known nickname{hint}")
    if not text.isascii():
        odd = next(character for character in text if not character.isascii())
        raise ValueError(f"has the character {odd} (U+{ord(odd):04X}); use plain quotes, hyphens and digits")
    fields = re.sub(r" ?([,-]) ?", r"\1", _NICKNAMES.get(text, text)).split()
    if len(fields) not in (5, 6, 7):
        count = counted(len(fields), "field")
        raise ValueError(f'has {count}; cron has 5 (minute hour day month weekday), like "30 9 * * 1-5"')
    return [*(["0"] if len(fields) == 5 else []), *fields, "*"][:7]


@lru_cache(maxsize=4096)
def _days_in(month_days: Values, weekdays: Values, either: bool, year: int, month: int) -> tuple[int, ...]:
    first = wallclock.day_of(date(year, month, 1))
    days = range(first, wallclock.day_of(date(year + month // 12, month % 12 + 1, 1)))
    by_date = {first + number - 1 for number in month_days.numbers}
    for item in month_days.moving:
        if item == "L" or int(item.removesuffix("W")) <= len(days):  # croniter would let 31W fire in April
            by_date.add(_moving_day(f"{item} * *", first))
    by_weekday = {day for day in days if (day + 4) % 7 in weekdays.numbers}  # day 0 was a Thursday
    for item in weekdays.moving:
        by_weekday.add(_moving_day(f"* * L{item[0]}" if item.endswith("L") else f"* * {item}", first))
    matching = by_date | by_weekday if either else by_date & by_weekday
    return tuple(day for day in days if day in matching)


@lru_cache(maxsize=1024)
def _moving_day(day_fields: str, first_day: int) -> int:
    """The first such day from `first_day` on, which may be in a later month; -1 if there is none soon."""
    from croniter import CroniterBadDateError, croniter

    eve = wallclock.as_datetime(first_day * DAY - 1).replace(tzinfo=UTC)
    try:
        found = croniter(f"0 0 {day_fields}", eve, max_years_between_matches=1).get_next(datetime)
    except CroniterBadDateError:
        return -1
    return wallclock.day_of(found)
