"""The small languages in a workflow's values: each is checked as the file is read, and parsed on use."""

import re
from typing import Annotated, NamedTuple

from px0.durations import seconds
from px0.triggers import cron, instant, rrule, zones
from px0.yamlfile.kinds import kind


class Hours(NamedTuple):
    """Minutes of the day; `end` is not included, and is before `start` across midnight."""

    start: int
    end: int

    @classmethod
    def read(cls, text: str) -> "Hours":
        time = r"([01]?[0-9]|2[0-3]|24(?=:00)):([0-5][0-9])"
        found = re.fullmatch(rf"{time}\s*(?:-|–|to)\s*{time}", text.strip())
        if not found:
            raise ValueError(f'"{text}" is not a span of hours; write it like "09:00-17:00"')
        hours = cls(int(found[1]) * 60 + int(found[2]), int(found[3]) * 60 + int(found[4]))
        if hours.start == hours.end:
            raise ValueError(f'"{text}" ends when it starts; for all day, leave the key out')
        return hours

    def include(self, minute: int) -> bool:
        if self.start < self.end:
            return self.start <= minute < self.end
        return minute >= self.start or minute < self.end


class Budget(NamedTuple):
    """Seconds of running, or dollars, in any stretch of `window` seconds."""

    amount: float
    is_money: bool
    window: float

    @classmethod
    def read(cls, text: str) -> "Budget":
        amount, _, window = (part.strip() for part in text.partition("/"))
        money = re.fullmatch(r"\$\s*([0-9]{1,9}(?:\.[0-9]+)?)", amount)
        if not window or (amount.startswith("$") and not money):
            raise ValueError(f'"{text}" is not a budget; write it like 10m/5h or $2/1d')
        budget = cls(
            float(money[1]) if money else seconds(amount),
            bool(money),
            seconds(f"1{window}" if window.isalpha() else window),
        )
        if not budget.amount or not budget.window:
            raise ValueError(f'"{text}" allows nothing; to stop the workflow, pause it')
        return budget


def _hours(text: str) -> str:
    Hours.read(text)
    return text.strip()


def _budget(text: str) -> str:
    Budget.read(text)
    return text.strip()


def _selector(text: str) -> str:
    import jmespath

    try:
        jmespath.compile(text)
    except (jmespath.exceptions.JMESPathError, RecursionError):
        raise ValueError(f'"{text}" is not a JMESPath; write it like data.items or results[*]') from None
    return text


Cron = Annotated[str, kind("cron expression", cron.normalise)]
Instant = Annotated[str, kind("date and time", instant.normalise_instant)]
Until = Annotated[str, kind("date", instant.normalise_until)]
Rule = Annotated[str, kind("recurrence rule", rrule.normalise)]
Zone = Annotated[str, kind("time zone", lambda name: zones.zone_named(name).key)]
HoursText = Annotated[str, kind("span of hours", _hours)]
BudgetText = Annotated[str, kind("budget", _budget)]
Selector = Annotated[str, kind("JMESPath", _selector)]
