"""One field of a cron expression: reading it, and writing it in one spelling."""

import re
from functools import lru_cache
from typing import NamedTuple

MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
DAY_NAMES = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")


class Field(NamedTuple):
    position: int
    noun: str
    plural: str
    low: int
    high: int
    names: tuple[str, ...] = ()

    @property
    def everything(self) -> tuple[int, ...]:
        return tuple(range(self.low, 7 if self == WEEKDAY else self.high + 1))


SECOND = Field(0, "second", "seconds", 0, 59)
MINUTE = Field(1, "minute", "minutes", 0, 59)
HOUR = Field(2, "hour", "hours", 0, 23)
MONTH_DAY = Field(3, "day of month", "days of the month", 1, 31)
MONTH = Field(4, "month", "months", 1, 12, MONTH_NAMES)
WEEKDAY = Field(5, "day of week", "days of the week", 0, 7, DAY_NAMES)
YEAR = Field(6, "year", "years", 1970, 2099)
FIELDS = (SECOND, MINUTE, HOUR, MONTH_DAY, MONTH, WEEKDAY, YEAR)


class Values(NamedTuple):
    numbers: tuple[int, ...]
    moving: tuple[str, ...]
    """Days whose date depends on the month: `L`, `15W`, `5#3`, `5L`."""
    starred: bool
    """Starts with `*`, which is all that cron looks at to choose its daylight-saving and day rules."""
    full: bool


@lru_cache(maxsize=4096)
def read(field: Field, text: str) -> Values:
    """Raises ValueError with the rest of a sentence that starts with the expression."""
    if text == "?" and field in (MONTH_DAY, WEEKDAY):
        text = "*"
    numbers: set[int] = set()
    moving = set()
    for item in set(text.split(",")):
        if day := _moving_day(field, item):
            moving.add(day)
        else:
            numbers.update(_expand(field, item))
    full = len(numbers) == len(field.everything)
    return Values(tuple(sorted(numbers)), () if full else tuple(sorted(moving)), text.startswith("*"), full)


@lru_cache(maxsize=4096)
def spell(field: Field, values: Values, *, may_star: bool) -> str:
    """The shortest usual spelling; it starts with `*` wherever that is allowed and true."""
    numbers, items = list(values.numbers), []
    if may_star and values.full:
        return "*"
    if may_star and numbers[:1] == [field.low]:
        everything = field.everything
        for step in range(2, len(everything) + 1):
            stepped = everything[::step]
            if set(stepped) <= set(numbers) and (values.starred or 2 < len(stepped) == len(numbers)):
                items.append(f"*/{step}")
                numbers = [number for number in numbers if number not in stepped]
                break
    return ",".join((*items, *_ranges(numbers), *values.moving))


def _ranges(numbers: list[int]) -> list[str]:
    if len(numbers) > 4 and (step := numbers[1] - numbers[0]) > 1:
        whole = range(numbers[0], numbers[-1] + 1, step)
        if numbers == list(whole):
            return [f"{numbers[0]}-{numbers[-1]}/{step}"]
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return [f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in runs]


def _moving_day(field: Field, item: str) -> str | None:
    if field == MONTH_DAY:
        if item == "l":
            return "L"
        if found := re.fullmatch(r"([0-9]+)w", item):
            return f"{_number(field, found[1])}W"
    elif field == WEEKDAY:
        if found := re.fullmatch(r"(\w+)#(\w+)", item):
            if found[2] not in ("1", "2", "3", "4", "5"):
                raise ValueError(f'has "{item}"; the number after # goes from 1 to 5')
            return f"{_number(field, found[1]) % 7}#{found[2]}"
        if found := re.fullmatch(r"l([0-9])|([0-9]|[a-z]{3})l", item):
            return f"{_number(field, found[1] or found[2]) % 7}L"
    return None


@lru_cache(maxsize=4096)
def _expand(field: Field, item: str) -> tuple[int, ...]:
    if item == "*":
        return field.everything
    found = re.fullmatch(r"(?:\*|(\w+)(?:-(\w+))?)(?:/([0-9]{1,9}))?", item)
    if not found:
        raise ValueError(f'has "{item}" as its {field.noun}; write a value, a range or a step: 5, 1-5, */5')
    low, high = (_number(field, word) if word else None for word in found.group(1, 2))
    step, size = int(found[3] or 1), len(field.everything)
    if not 1 <= step <= size:
        remedy = '; for a longer interval use "every"' if step else ""
        raise ValueError(f"has a step of {step} {field.plural}; that step goes from 1 to {size}{remedy}")
    if field == WEEKDAY and low == 7:
        low, high = 0, 0 if high == 7 else high
    # croniter reads a range with equal ends as `*`.
    if low is not None and (low == high or (high is None and not found[3])):
        return (low,)
    if field == YEAR and low and high and low > high:
        raise ValueError(f"has the years {item}; write the earlier year first")

    from croniter import croniter

    fields = ["*"] * len(FIELDS)
    fields[field.position] = (
        "*" if low is None else f"{low}" if high is None else f"{low}-{high}"
    ) + f"/{step}"
    expanded = croniter.expand(" ".join(fields), second_at_beginning=True)[0]
    numbers = expanded[(5, 0, 1, 2, 3, 4, 6)[field.position]]  # it hands the seconds back after the weekday
    return field.everything if "*" in numbers else tuple(map(int, numbers))


def _number(field: Field, word: str) -> int:
    if re.fullmatch(r"[0-9]{1,9}", word):
        if field.low <= int(word) <= field.high:
            return int(word)
        raise ValueError(f"has {field.noun} {word}; {field.plural} go from {field.low} to {field.high}")
    for number, name in enumerate(field.names, field.low):
        if len(word) >= 3 and name.startswith(word):
            return number
    if word in ("r", "h"):
        raise ValueError(f'has "{word.upper()}" as its {field.noun}; to spread fires out use "jitter"')
    names = f" or from {field.names[0][:3]} to {field.names[-1][:3]}" if field.names else ""
    raise ValueError(
        f'has "{word}" as its {field.noun}; {field.plural} go from {field.low} to {field.high}{names}'
    )
