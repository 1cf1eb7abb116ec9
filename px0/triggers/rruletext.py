"""The text of an RFC 5545 recurrence rule: reading it, and writing it in one spelling."""

import re
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from px0.durations import DAY, HOUR, MINUTE, WEEK
from px0.phrasing import nearest
from px0.triggers import wallclock
from px0.triggers.zones import zone_named

LONGEST = 4000
WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")

_BOUNDS = {
    "BYMONTH": (1, 12),
    "BYWEEKNO": (-53, 53),
    "BYYEARDAY": (-366, 366),
    "BYMONTHDAY": (-31, 31),
    "BYHOUR": (0, 23),
    "BYMINUTE": (0, 59),
    "BYSECOND": (0, 59),
    "BYSETPOS": (-366, 366),
}
_NAMES = ("FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", "DTSTART", "TZID", *_BOUNDS)


class Frequency(IntEnum):
    """The value is the length of one period in seconds; for months and years, of the shortest."""

    SECONDLY = 1
    MINUTELY = MINUTE
    HOURLY = HOUR
    DAILY = DAY
    WEEKLY = WEEK
    MONTHLY = 28 * DAY
    YEARLY = 365 * DAY


class Stamp(NamedTuple):
    reading: int
    zone: str | None
    """None for a floating time, which is read in the workflow's zone."""

    def __str__(self) -> str:
        return f"{wallclock.as_datetime(self.reading):%Y%m%dT%H%M%S}{'Z' if self.zone == 'UTC' else ''}"


class Rule(NamedTuple):
    frequency: Frequency
    interval: int
    total: int | None
    """COUNT."""
    start: Stamp | None
    until: Stamp | None
    week_start: int
    byday: tuple[tuple[int, int], ...]
    """Pairs of a weekday, Monday being 0, and its ordinal, 0 for each."""
    bymonth: tuple[int, ...]
    byweekno: tuple[int, ...]
    byyearday: tuple[int, ...]
    bymonthday: tuple[int, ...]
    byhour: tuple[int, ...]
    byminute: tuple[int, ...]
    bysecond: tuple[int, ...]
    bysetpos: tuple[int, ...]

    def __str__(self) -> str:
        parts = {
            "FREQ": self.frequency.name,
            "INTERVAL": self.interval > 1 and self.interval,
            "COUNT": self.total,
            "UNTIL": self.until,
            "WKST": self.week_start and WEEKDAYS[self.week_start],
            "BYDAY": ",".join(f"{nth or ''}{WEEKDAYS[weekday]}" for weekday, nth in self.byday),
            **{name: ",".join(map(str, getattr(self, name.lower()))) for name in _BOUNDS},
        }
        rule = ";".join(f"{name}={value}" for name, value in parts.items() if value)
        if self.start is None:
            return rule
        zone = "" if self.start.zone in (None, "UTC") else f";TZID={self.start.zone}"
        return f"DTSTART{zone}:{self.start}\nRRULE:{rule}"


def read(text: str) -> Rule:
    """Raises ValueError with the rest of a sentence that starts with the rule."""
    parts = _parts(text)
    if parts.get("FREQ") not in Frequency.__members__:
        found = f"FREQ={parts['FREQ']}" if "FREQ" in parts else "no FREQ"
        raise ValueError(f"has {found}; FREQ is one of {', '.join(Frequency.__members__)}")
    if parts.get("WKST", "MO") not in WEEKDAYS:
        raise ValueError(f"has WKST={parts['WKST']}; days are {', '.join(WEEKDAYS)}")
    lists = {
        name.lower(): tuple(sorted({_number(name, item, *bounds) for item in _items(parts, name)}))
        for name, bounds in _BOUNDS.items()
    }
    rule = Rule(
        Frequency[parts["FREQ"]],
        _number("INTERVAL", parts.get("INTERVAL", "1"), 1, 999_999_999),
        _number("COUNT", parts["COUNT"], 1, 999_999_999) if "COUNT" in parts else None,
        _start(parts),
        _stamp("UNTIL", parts["UNTIL"], "235959") if "UNTIL" in parts else None,
        WEEKDAYS.index(parts.get("WKST", "MO")),
        tuple(sorted({_weekday(item) for item in _items(parts, "BYDAY")})),
        **lists,
    )
    _check_combination(rule)
    return rule


def _parts(text: str) -> dict[str, str]:
    if len(text) > LONGEST:
        raise ValueError(f"is longer than the limit of {LONGEST} characters")
    # A DTSTART line becomes the same NAME=VALUE parts as the inline form.
    tidy = re.sub(r" ?([=,:]) ?", r"\1", " ".join(text.upper().split())).replace('"', "")
    tidy = re.sub(r"DTSTART((?:;(?:TZID|VALUE)=[^;: ]+){0,2})[:=]", r"\1;DTSTART=", tidy)
    tidy = re.sub(r"\bRRULE:|;VALUE=DATE(?:-TIME)?\b", ";", tidy)
    parts: dict[str, str] = {}
    for part in re.findall(r"[^; ]+", tidy):
        name, _, value = part.partition("=")
        if (word := name.partition(":")[0]) in ("EXDATE", "RDATE", "EXRULE"):
            raise ValueError(f"has {word}; only DTSTART and one RRULE are supported")
        if name not in _NAMES:
            hint = nearest(name, [known.lower() for known in _NAMES])
            hint = re.sub(r'"\w+"', lambda quoted: quoted[0].upper(), hint)
            raise ValueError(f'has the unknown part "{name}"{hint or "; write it like FREQ=DAILY;BYHOUR=9"}')
        if name in parts:
            raise ValueError(f"has {name} twice; keep one")
        parts[name] = value
    return parts


def _items(parts: dict[str, str], name: str) -> list[str]:
    return parts[name].split(",") if name in parts else []


def _number(name: str, text: str, low: int, high: int) -> int:
    if re.fullmatch(r"[+-]?[0-9]{1,9}", text) and low <= int(text) <= high and (int(text) or low == 0):
        return int(text)
    bounds = f"1 to {high}, or {low} to -1 from the end" if low < 0 else f"{low} to {high}"
    raise ValueError(f"has {name}={text}; {name} goes from {bounds}")


def _weekday(text: str) -> tuple[int, int]:
    if text[-2:] not in WEEKDAYS:
        raise ValueError(f"has BYDAY={text}; days are {', '.join(WEEKDAYS)}, or like 2TU and -1FR")
    return WEEKDAYS.index(text[-2:]), _number("BYDAY", text[:-2], -53, 53) if text[:-2] else 0


def _start(parts: dict[str, str]) -> Stamp | None:
    start = _stamp("DTSTART", parts["DTSTART"], "000000") if "DTSTART" in parts else None
    if "TZID" not in parts:
        return start
    if start is None or start.zone:
        raise ValueError("has a TZID, which needs a DTSTART that does not end in Z")
    try:
        return Stamp(start.reading, zone_named(parts["TZID"]).key)
    except ValueError as error:
        raise ValueError(f"has a wrong TZID: {error}") from None


def _stamp(name: str, text: str, default_time: str) -> Stamp:
    remedy = f"has {name}={text}; write a real date from 1900 on, like 20270301T090000 or 20270301T090000Z"
    found = re.fullmatch(r"([0-9]{8})(?:T([0-9]{4}(?:[0-9]{2})?)(Z?))?", re.sub(r"[-:]", "", text))
    if not found or not 1900 <= int(found[1][:4]) < wallclock.LAST_YEAR:
        raise ValueError(remedy)
    try:
        moment = datetime.fromisoformat(f"{found[1]}T{found[2] or default_time}")
    except ValueError:
        raise ValueError(remedy) from None
    return Stamp(wallclock.reading_of(moment), "UTC" if found[3] else None)


def _check_combination(rule: Rule) -> None:
    ordinals = [abs(nth) for _, nth in rule.byday if nth]
    if rule.total and rule.until:
        raise ValueError("has both COUNT and UNTIL; keep one")
    if rule.byweekno and rule.frequency != Frequency.YEARLY:
        raise ValueError("has BYWEEKNO, which needs FREQ=YEARLY")
    if ordinals and rule.frequency < Frequency.MONTHLY:
        raise ValueError("has a numbered day in BYDAY, which needs FREQ=MONTHLY or FREQ=YEARLY")
    if ordinals and max(ordinals) > 5 and (rule.frequency == Frequency.MONTHLY or rule.bymonth):
        raise ValueError(f"has the number {max(ordinals)} in BYDAY; a month has at most 5 of a weekday")
