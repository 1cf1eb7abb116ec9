"""A crontab line's time fields as a px0 schedule that fires when Debian's cron does. Pure.

That cron takes some fields that px0 refuses or reads otherwise, so these are written out as what they did.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from px0.triggers import cron, cronfields
from px0.triggers.cronfields import Field

_BSD_NICKNAMES = {"@every_minute": "* * * * *", "@every_second": "* * * * * *"}
_ITEM = re.compile(r"(\*|(\d{1,9}|[a-z]{3})(?:-(\d{1,9}|[a-z]{3}))?)(?:/(\d{1,9}))?", re.ASCII)


class NeverFiresError(ValueError):
    """Cron takes the line, and never runs it."""


class Translation(NamedTuple):
    schedule: str
    notes: list[str]


def translate(when: str) -> Translation:
    """Raises ValueError for fields that are no schedule."""
    # A leading hyphen only asks cronie not to log the job.
    when = when.removeprefix("-").lower()
    notes: list[str] = []
    if when.startswith("@"):
        schedule = _BSD_NICKNAMES.get(when, when)
    else:
        fields = zip(cronfields.FIELDS[1:6], when.split(), strict=True)
        texts = [",".join(_items(field, text, notes)) for field, text in fields]
        # `*/60` is minute 0 under the daylight-saving rule of a star, which a starred hour gives as well.
        schedule = re.sub(r"^\*/60 \*", "0 *", " ".join(text or "*" for text in texts))
        cron.parse(schedule)
        if not all(texts[:2] + texts[3:4]) or not (all(texts) or _other_day_field_stands(texts)):
            raise NeverFiresError(
                f'cron never runs it: {notes[0]}; write a range such as 22-2 as "22-23,0-2"'
            )
    cron.parse(schedule)
    try:
        cron.normalise(schedule)
    except ValueError as error:
        raise NeverFiresError(str(error)) from None
    return Translation(schedule, notes)


def _other_day_field_stands(texts: list[str]) -> bool:
    """With neither day field starred, one is enough."""
    days = texts[2] + texts[4]
    return bool(days) and not days.startswith("*")


def _items(field: Field, text: str, notes: list[str]) -> Iterator[str]:
    if extended := re.fullmatch(r"(\w+)[#~]\w*", text, re.ASCII):
        notes.append(f'cron reads the {field.noun} "{text}" as {extended[1]}')
        text = extended[1]
    for item in text.split(","):
        found = _ITEM.fullmatch(item)
        low, high = (_number(field, word) for word in found.group(2, 3)) if found else (None, None)
        size = len(field.everything)
        if low is not None and high is not None and low > high:
            notes.append(f'the {field.noun} range "{item}" runs backwards, which to cron means none')
        elif found and found[4] and int(found[4]) > size:
            first = f"*/{size}" if found[1] == "*" else found[2]
            notes.append(
                f'cron reads the {field.noun} "{item}" as {found[2] or field.low}, as a step never wraps'
            )
            yield first
        elif found and field is cronfields.WEEKDAY and found[4] and low is not None and high == 7:
            # Sunday is both ends of the week, so a step from 1 can land on it.
            yield ",".join(str(day) for day in range(low, 8, int(found[4]) or 1)) if int(found[4]) else item
        else:
            # An empty item stays a mistake for px0's parser to name.
            yield item or ","


def _number(field: Field, word: str | None) -> int | None:
    """None for what is no value of the field, which px0's own parser then explains."""
    if word and word.isdigit():
        return int(word) if field.low <= int(word) <= field.high else None
    return next((number for number, name in enumerate(field.names, field.low) if name[:3] == word), None)
