"""A timing typed on the command line, as the trigger keys that a person would have written."""

import re
from datetime import date, datetime, timedelta
from math import ceil
from zoneinfo import ZoneInfo

from px0 import durations
from px0.triggers import cron, instant, phrases, rrule, wallclock
from px0.triggers.habits import repeating
from px0.triggers.phrases import CalendarDay
from px0.triggers.said import Said, listen

LONGEST = 300

Keys = dict[str, str | list[str]]

_ADVERBS = {"hourly": "hour", "daily": "day", "everyday": "day", "weekly": "week", "monthly": "month"}
_ADVERBS |= {"yearly": "year", "annually": "year", "nightly": "night", "fortnightly": "2 weeks"}
_ON_THE_DOT = {"minute": "* * * * *", "hour": "@hourly", "day": "@daily", "week": "@weekly"}
_ON_THE_DOT |= {"month": "@monthly", "year": "@yearly"}


def read_timing(text: str, now: float, zone: ZoneInfo) -> Keys:
    """Raises ValueError with a message for the user if the text is unclear, ambiguous or in the past."""
    typed = " ".join(text.split())
    if "FREQ=" in typed.upper():
        return {"rrule": rrule.normalise(typed)}
    if re.match(r"@|\*|[0-9][0-9*/,-]* [0-9*][0-9*/,-]* [0-9*?lL]", typed):
        cron.normalise(typed)
        return {"schedule": typed}
    written = re.fullmatch(
        r"(?i)(?:at |on )?([0-9]{4}-?[0-9]{2}-?[0-9]{2}(?:T.*| [0-9]+:[^amp]*(?:utc)?)?)", typed
    )
    exact = instant.normalise_instant(written[1]) if written else None
    if len(typed) > LONGEST:
        raise ValueError(f'"{typed[:30]}..." is longer than the limit of {LONGEST} characters')
    try:
        if exact:
            return _at(instant.resolve(exact, zone), now, zone)
        line = re.sub("|".join(_ADVERBS), lambda word: f"every {_ADVERBS[word[0]]}", phrases.tidy(typed))
        if keys := _by_length(line, now, zone):
            return keys
        said = listen(line)
        return repeating(said, now, zone) if said.repeats else _once(said, now, zone)
    except ValueError as error:
        raise ValueError(f'"{typed}" {error}') from None


def _at(fire: int, now: float, zone: ZoneInfo) -> Keys:
    if fire <= now:
        raise ValueError(
            f"is in the past; it is now {datetime.fromtimestamp(now, zone):%Y-%m-%d %H:%M} in {zone}"
        )
    return {"at": datetime.fromtimestamp(fire, zone).isoformat()}


def _by_length(line: str, now: float, zone: ZoneInfo) -> Keys | None:
    """`every 90m`, `in 30m`, `30m`, and a bare `every day`, which means what cron's `@daily` does."""
    if line.startswith("every ") and (usual := _ON_THE_DOT.get(line.removeprefix("every "))):
        return {"schedule": cron.normalise(usual)}
    line = re.sub(r"\bhalf (?:an )?hour\b", "30m", line).replace("every second", "every 1s")
    line = re.sub(r"\ban? ", "1 ", line).replace("every other ", "every 2 ")
    repeats, length_text = line.startswith("every "), re.sub(r"^(?:every|in) | from now$", "", line)
    if length_text != line and length_text.isdigit():
        raise ValueError(f"has no unit; write {length_text}m or {length_text}h")
    try:
        length = durations.seconds(length_text)
    except ValueError:
        return None
    if length < 1:
        raise ValueError("is shorter than the limit of 1s")
    if not repeats:
        return _at(ceil(now + length), now, zone)
    parts = re.findall(r"([0-9.]+) ?(ms|mil|[a-z])", length_text)
    return {"every": "".join(number + unit.replace("mil", "ms") for number, unit in parts)}


def _once(said: Said, now: float, zone: ZoneInfo) -> Keys:
    if said.month_days or said.ranked_weekdays:
        raise ValueError('is ambiguous; name the month, or add "of every month"')
    if len(said.times) != 1 or said.window or said.past_the_hour is not None:
        raise ValueError('needs one time of day, like "tomorrow at 9am"; to repeat, start with "every"')
    if said.calendar_day and said.days_ahead is not None:
        raise ValueError("names more than one day; keep one")
    if said.relative and not said.weekdays:
        raise ValueError(f'has "{said.relative}" without a day of the week')
    today, clock = datetime.fromtimestamp(now, zone).date(), said.times[0]

    def fire_on(day: date) -> int:
        return wallclock.instant_of(wallclock.reading_of(datetime.combine(day, clock)), zone)

    if said.calendar_day:
        day = _next_date(said.calendar_day, today)
    elif said.days_ahead is not None:
        day = today + timedelta(said.days_ahead)
    else:
        coming = (today + timedelta(ahead) for ahead in range(9))
        day = next(day for day in coming if fire_on(day) > now and _is_one_of(day, said.weekdays))
        if said.relative == "next" and day.isocalendar()[:2] == today.isocalendar()[:2]:
            raise ValueError(f"is ambiguous; write the date, {day} or {day + timedelta(7)}")
    if not _is_one_of(day, said.weekdays):
        raise ValueError(f"does not add up: {day} is another day of the week")
    if said.at_night and clock.hour < 12 and said.days_ahead is not None:
        day += timedelta(1)
    elif said.says_midnight and (said.weekdays or said.calendar_day or said.days_ahead is not None):
        raise ValueError(f'is ambiguous; write "{day} 00:00" or "{day + timedelta(1)} 00:00"')
    elif clock.hour < 12 and said.at_night and (said.weekdays or said.calendar_day):
        raise ValueError('is ambiguous; leave out "night" and name the day on which that time falls')
    return _at(fire_on(day), now, zone)


def _is_one_of(day: date, weekdays: list[int]) -> bool:
    return not weekdays or day.isoweekday() % 7 in weekdays


def _next_date(named: CalendarDay, today: date) -> date:
    if named.year is not None:
        if not 1970 <= named.year < wallclock.LAST_YEAR:
            raise ValueError(f"has year {named.year}; years go from 1970 to {wallclock.LAST_YEAR - 1}")
        return date(named.year, named.month, named.day)
    year = today.year + ((named.month, named.day) < (today.month, today.day))
    try:
        return date(year, named.month, named.day)
    except ValueError:
        raise ValueError(f"is not a date in {year}; add the year") from None
