"""A workflow's clock triggers in plain words."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache

from px0.durations import DAY, HOUR, MINUTE
from px0.triggers import cron, wallclock
from px0.triggers.cronfields import DAY_NAMES, MONTH_NAMES


def describe(*, schedules: Sequence[str], every: float | None, at: str | None, rrule: str | None) -> str:
    """Takes normalised texts. Starts in lower case, to fit a sentence or a cell; empty with no trigger."""
    parts = [_cron(expression) for expression in schedules]
    if every is not None:
        parts.append(_interval(every))
    if at is not None:
        moment = datetime.fromisoformat(at)
        parts.append(f"once, on {_date_and_time(moment)} {moment.tzname() or ''}".strip())
    if rrule is not None:
        parts.append(_rrule(rrule))
    return "; ".join(parts)


@lru_cache(maxsize=4096)
def _cron(expression: str) -> str:
    from cron_descriptor import Options, get_description  # type: ignore[import-untyped]

    options = Options(use_24hour_time_format=True, locale_code="en_US", six_field_expression_has_seconds=True)
    parsed, fields, condition = cron.parse(expression), expression.split(), ""
    any_date, any_weekday = parsed.month_days.full, parsed.weekdays.full
    if not (parsed.either_day or any_date or any_weekday or parsed.weekdays.moving):
        # Both day fields must match, which cron-descriptor's wording hides.
        fields[4 if len(fields) == 5 else 5] = "*"
        condition = ", if it is a " + " or ".join(DAY_NAMES[day].title() for day in parsed.weekdays.numbers)
    words: str = get_description(" ".join(fields), options)
    words = words[0].lower() + words[1:] + condition
    if re.match(r"at \d\d:", words) and any_date and any_weekday:
        words = f"every day {words}"
    return words.replace(", only on ", " on ").replace(", only in ", " in ")


def _interval(length: float) -> str:
    counts = []
    for unit, size in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        count, length = divmod(length, size)
        counts.append((count, unit))
    counts.append((round(length, 3), "second"))
    words = " ".join(f"{count:g} {unit}{'' if count == 1 else 's'}" for count, unit in counts if count)
    return "every " + re.sub(r"^1 (\w+)$", r"\1", words)


@lru_cache(maxsize=1024)
def _rrule(text: str) -> str:
    from px0.triggers.rrule import parse
    from px0.triggers.rruletext import Frequency

    rule = parse(text)
    unit = "day" if rule.frequency == Frequency.DAILY else rule.frequency.name.lower().removesuffix("ly")
    days = (
        f"{f'the {_ordinal(nth)} ' if nth else ''}{DAY_NAMES[(day + 1) % 7].title()}"
        for day, nth in rule.byday
    )
    start = wallclock.as_datetime(rule.start.reading if rule.start else 0)
    hours, minutes = rule.byhour or (start.hour,), rule.byminute or (start.minute,)
    seconds = rule.bysecond or (start.second,)
    if rule.frequency >= Frequency.DAILY and len(hours) * len(minutes) * len(seconds) <= 6:
        clock = (_clock(hour, minute, second) for hour in hours for minute in minutes for second in seconds)
        times = [_listed("at {}", clock)]
    else:
        given = {"in hour {}": rule.byhour, "at minute {}": rule.byminute, "at second {}": rule.bysecond}
        times = [_listed(form, map(str, numbers)) for form, numbers in given.items()]
    phrases = (
        f"every {unit}" if rule.interval == 1 else f"every {rule.interval} {unit}s",
        _listed("in {}", (MONTH_NAMES[month - 1].title() for month in rule.bymonth)),
        _listed("in the {} week", map(_ordinal, rule.byweekno)),
        _listed("on the {} day of the year", map(_ordinal, rule.byyearday)),
        _listed("on the {} day", map(_ordinal, rule.bymonthday)),
        _listed("if it is {}" if rule.bymonthday or rule.byyearday else "on {}", days),
        *times,
        _listed("(only the {} of these)", map(_ordinal, rule.bysetpos)),
    )
    limits = (
        rule.start and f"from {_date_and_time(start)} {rule.start.zone or ''}".strip(),
        rule.total and ("once" if rule.total == 1 else f"{rule.total} times"),
        rule.until and f"until {wallclock.as_datetime(rule.until.reading):%Y-%m-%d}",
    )
    return ", ".join([" ".join(filter(None, phrases)), *(limit for limit in limits if limit)])


def _listed(form: str, words: Iterable[str]) -> str:
    *others, last = [*words] or [""]
    return last and form.format(f"{', '.join(others)} and {last}" if others else last)


def _ordinal(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_ordinal(-number)} last"
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _clock(hour: int, minute: int, second: int) -> str:
    return f"{hour:02}:{minute:02}:{second:02}".removesuffix(":00")


def _date_and_time(moment: datetime) -> str:
    weekday = DAY_NAMES[moment.isoweekday() % 7].title()
    return f"{weekday} {moment.date()} at {_clock(moment.hour, moment.minute, moment.second)}"
