"""A repeating timing said in English, as cron or as an rrule. Errors are worded as in `phrases`."""

from datetime import datetime, time
from zoneinfo import ZoneInfo

from px0.durations import DAY, HOUR, MINUTE
from px0.triggers import cron, rrule, rruletext, wallclock
from px0.triggers.said import Said


def repeating(said: Said, now: float, zone: ZoneInfo) -> dict[str, str | list[str]]:
    if said.days_ahead is not None or said.relative or (said.calendar_day and said.calendar_day.year):
        raise ValueError("both repeats and names a single day; keep one of the two")
    if not said.interval:
        raise ValueError("has an interval of 0; it must be at least 1")
    needs = {
        "week": said.weekdays,
        "month": said.month_days or said.ranked_weekdays,
        "year": said.calendar_day,
    }
    if sum(map(bool, (said.weekdays, said.month_days, said.ranked_weekdays, said.calendar_day))) > 1:
        raise ValueError("names its days in two ways; keep one")
    if not needs.get(said.unit, True):
        example = {"week": "on monday", "month": "on the 1st", "year": "on march 1"}[said.unit]
        raise ValueError(f'does not say which day of the {said.unit}; write it like "{example}"')
    if said.ranked_weekdays and said.unit != "month":
        raise ValueError('is ambiguous; add "of the month", or write "every other" for every two weeks')
    within_day = said.unit in ("minute", "hour")
    if not within_day and (not said.times or said.window or said.past_the_hour is not None):
        raise ValueError('needs a time of day, like "at 9am" or "at 17:30"')
    if said.at_night and any(needs.values()) and any(clock.hour < 12 for clock in said.times):
        raise ValueError('is ambiguous; leave out "night" and name the day on which that time falls')
    if said.interval > 1 and not within_day:
        return {"rrule": _counted_rule(said, now, zone)}
    days = f"{said.month_days or '*'} * {said.ranked_weekdays or _joined(said.weekdays) or '*'}"
    if said.calendar_day:
        days = f"{said.calendar_day.day} {said.calendar_day.month} *"
    clocks = _stepped_clocks(said) if within_day else _fixed_clocks(said.times)
    try:
        schedules = [cron.normalise(f"{clock} {days}") for clock in clocks]
    except ValueError as error:
        raise ValueError(f"is not a schedule: {error}") from None
    return {"schedule": schedules[0] if len(schedules) == 1 else schedules}


def _joined(numbers: list[int]) -> str:
    return ",".join(map(str, numbers))


def _fixed_clocks(times: list[time]) -> list[str]:
    """Cron's minute and hour fields; it takes one expression for each different minute."""
    minutes = dict.fromkeys(clock.minute for clock in times)
    return [
        f"{minute} {_joined([clock.hour for clock in times if clock.minute == minute])}" for minute in minutes
    ]


def _stepped_clocks(said: Said) -> list[str]:
    step = said.interval * (HOUR if said.unit == "hour" else MINUTE)
    if said.times or (said.past_the_hour is not None and (step % HOUR or said.window)):
        raise ValueError('mixes an interval with a time; write "hourly at :15" or "hourly from 9am to 5pm"')
    if not said.window:
        if (HOUR % step and step % HOUR) or DAY % step:
            raise ValueError(
                "has an interval that does not divide an hour or a day; give that interval alone"
            )
        return [f"*/{step // MINUTE} *" if step < HOUR else f"{said.past_the_hour or 0} */{step // HOUR}"]
    first, last = (clock.hour * HOUR + clock.minute * MINUTE for clock in said.window)
    if last <= first:
        raise ValueError("has hours that end before they start; write both with am or pm, within one day")
    by_hour: dict[int, list[int]] = {}
    for second in range(first, last + 1, step):
        by_hour.setdefault(second // HOUR, []).append(second % HOUR // MINUTE)
    alike: dict[str, list[int]] = {}
    for hour, minutes in by_hour.items():
        alike.setdefault(_joined(minutes), []).append(hour)
    return [f"{minutes} {_joined(hours)}" for minutes, hours in alike.items()]


def _counted_rule(said: Said, now: float, zone: ZoneInfo) -> str:
    """`every other friday` and the like, which cron cannot say. It starts at its first coming fire."""
    if said.unit == "year" or (
        said.unit == "day" and (said.weekdays or said.month_days or said.calendar_day)
    ):
        raise ValueError("cannot be said in plain words; write an rrule")
    if len({clock.minute for clock in said.times}) > 1:
        raise ValueError("has times with different minutes, which one rule cannot hold; use the same minute")
    ranked = [(item[0], item[2:] or "-1") for item in said.ranked_weekdays.split(",") if item]
    days = [(str(day), "") for day in said.weekdays] + ranked
    parts = {
        "FREQ": {"day": "DAILY", "week": "WEEKLY", "month": "MONTHLY"}[said.unit],
        "BYDAY": ",".join(nth + rruletext.WEEKDAYS[int(day) - 1] for day, nth in days),
        "BYMONTHDAY": said.month_days.replace("L", "-1"),
        "BYHOUR": _joined([clock.hour for clock in said.times]),
        "BYMINUTE": str(said.times[0].minute),
    }
    rule = ";".join(f"{name}={value}" for name, value in parts.items() if value)
    each_period = rrule.recurrence(rrule.normalise(rule), int(now), zone)
    first = next(each_period.batches(int(now) + 1, wallclock.END, zone)).first()
    start = f"{datetime.fromtimestamp(first, zone):%Y%m%d}T{said.times[0]:%H%M%S}"
    return rrule.normalise(f"{rule};INTERVAL={said.interval};DTSTART={start}")
