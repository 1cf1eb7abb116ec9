"""What a line of English says about timing. Errors are worded as in `phrases`."""

from datetime import time
from typing import NamedTuple

from px0.triggers.phrases import CalendarDay, Line

_UNIT = r"(m|min|minute|h|hr|hour|d|day|w|week|month|year)s?"
_SHORT_UNITS = {"m": "minute", "min": "minute", "h": "hour", "hr": "hour", "d": "day", "w": "week"}


class Said(NamedTuple):
    """Everything that a line says, before it is checked to make sense together."""

    repeats: bool
    interval: int
    unit: str
    relative: str
    days_ahead: int | None
    calendar_day: CalendarDay | None
    month_days: str
    ranked_weekdays: str
    weekdays: list[int]
    window: tuple[time, time] | None
    past_the_hour: int | None
    times: list[time]
    at_night: bool
    says_midnight: bool


def listen(tidied: str) -> Said:
    line = Line(tidied)
    if line.take(r"yesterday|ago"):
        raise ValueError("is in the past; give a time that is still to come")
    ranked_weekdays, ranked_monthly = line.ranked_weekdays()
    ahead = line.take(r"in ([0-9]{1,4}) ?(d|day|w|week)s?")
    period = line.take(rf"every (other |[0-9]{{1,4}} ?)?{_UNIT}") or line.take(r"every (other)()")
    calendar_day = line.calendar_day()
    month_days, dated_monthly = line.month_days()
    named = line.take(r"today|tonight|(?:day after )?tomorrow")
    relative = line.take(r"next|this(?= \S*(?:day|mon|tue|wed|thu|fri|sat|sun))")
    part = line.take(r"(in the |this |at )?(morning|afternoon|evening|night)(s?)")
    weekdays, habit = line.weekdays()
    window = line.window()
    past = line.take(r":([0-5][0-9])|([0-5]?[0-9]) (?:minutes )?past(?: the hour)?")
    part_of_day = part[2] if part else "night" if named and named[0] == "tonight" else ""
    times = line.times(part_of_day)
    every = [line.take("every"), line.take("every")]
    line.finish()

    if part_of_day and not times:
        raise ValueError(f'does not say when in the {part_of_day}; give the time, like "at 7"')
    interval, unit = 1, ""
    if period:
        interval = 2 if "other" in period[0] else int(period[1] or 1)
        unit = _SHORT_UNITS.get(period[2], period[2]) or "week"
    if ranked_monthly or dated_monthly:
        if period:
            raise ValueError("says twice how often to fire; keep one")
        unit = "month"
    days_ahead = None
    if ahead and named:
        raise ValueError("names more than one day; keep one")
    if ahead:
        days_ahead = int(ahead[1]) * (7 if ahead[2].startswith("w") else 1)
    elif named or (part and part[1] == "this "):
        days_ahead = {"tomorrow": 1, "day after tomorrow": 2}.get(named[0] if named else "", 0)
    return Said(
        bool(unit or habit or any(every) or (part and part[3])),
        interval,
        unit,
        relative[0] if relative else "",
        days_ahead,
        calendar_day,
        month_days,
        ranked_weekdays,
        weekdays,
        window,
        int(past[1] or past[2]) if past else None,
        times,
        part_of_day == "night",
        "midnight" in tidied,
    )
