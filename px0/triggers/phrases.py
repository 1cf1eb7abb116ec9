"""Finding times, days and dates in a line of English. Each is taken out, so that leftovers show.

Errors here are ValueError with the rest of a sentence that starts with the line.
"""

import re
from datetime import date, time
from typing import NamedTuple

from px0.phrasing import nearest
from px0.triggers.cronfields import DAY_NAMES, MONTH_NAMES

_NUMBER_WORDS = (
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
_RANKS = ("first", "second", "third", "fourth", "fifth")
_FILLERS = {"at", "on", "the", "of", "and", ","}

_AND = r" (?:, and|and|,) "
_TO = r"(?: ?- ?| (?:to|through|thru) )"
_DAY = r"(?:(?:sun|mon|tues|wednes|thurs|fri|satur)days?|sun|mon|tues?|weds?|thu(?:rs?)?|fri|sat)"
_DAYS = rf"(?:{_DAY}(?:{_TO}{_DAY})?|weekdays?|weekends?|(?:work|working |business )days?)"
_MONTH = "(?:" + "|".join(f"{name}|{name[:3]}" for name in MONTH_NAMES) + "|sept)"
_NTH = r"[0-9]{1,2}(?:st|nd|rd|th)"
_RANK = rf"(?:{'|'.join(_RANKS)}|{_NTH}|last)"
_TIME = r"(?:noon|midday|midnight|[0-9]{1,2}(?:[:.][0-9]{2})?(?: ?[ap]m)?)"
_OF_MONTH = r"(?:of|in) (?:the|every) month"


class CalendarDay(NamedTuple):
    year: int | None
    month: int
    day: int


def tidy(text: str) -> str:
    line = re.sub(r"(?<![a-z])([ap])\.m\b\.?", r"\1m", text.lower()).strip().removesuffix(".")
    line = line.replace(",", " , ").replace("&", " and ").replace("–", "-").replace("’", "'")
    line = re.sub(r"\b12 (?=noon|midnight)|\bo'clock\b", "", " ".join(line.split()))
    spelled = {word: str(number) for number, word in enumerate(_NUMBER_WORDS, 1)} | {"each": "every"}
    return " ".join(spelled.get(word, word) for word in line.split())


class Line:
    def __init__(self, tidied: str) -> None:
        self._rest = tidied

    def take(self, pattern: str) -> re.Match[str] | None:
        """The first match of whole words. Its place stays marked, so that its neighbours do not join."""
        found = re.search(rf"(?<!\S)(?:{pattern})(?!\S)", self._rest)
        if found:
            self._rest = f"{self._rest[: found.start()]}\0{self._rest[found.end() :]}"
        return found

    def finish(self) -> None:
        for word in self._rest.replace("\0", " ").split():
            if word in _FILLERS:
                continue
            if re.fullmatch(r"[0-9]+[/.-][0-9]+(?:[/.-][0-9]+)?", word):
                raise ValueError(
                    f'is ambiguous, as "{word}" has no fixed order; name the month, like "4 march"'
                )
            if re.fullmatch(f"{_TIME}|{_DAYS}", word):
                raise ValueError(
                    f'has "{word}" apart from the rest; write it like "mon and thu at 9am and 5pm"'
                )
            known = (*DAY_NAMES, *MONTH_NAMES, "every", "tomorrow", "weekdays", "daily", "minutes", "hours")
            hint = "" if word in known else nearest(word, known)
            example = '; write it like "weekdays at 8:45", "tomorrow 9am", "every 90m" or "0 9 * * 1"'
            raise ValueError(f'has "{word}", which px0 cannot place{hint or example}')

    def calendar_day(self) -> CalendarDay | None:
        day, year = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?:(?: ,)? (?P<year>[0-9]{4}))?"
        found = (
            self.take(r"(?P<year>[0-9]{4})-(?P<month>[0-9]{1,2})-(?P<day>[0-9]{1,2})")
            or self.take(rf"(?<!at ){day}(?: of)? (?P<month>{_MONTH}){year}")
            or self.take(rf"(?P<month>{_MONTH})(?: the)? {day}(?! [ap]m){year}")
        )
        if not found:
            return None
        month = int(found["month"]) if found["month"].isdigit() else _index(found["month"], MONTH_NAMES) + 1
        try:
            date(int(found["year"] or 2000), month, int(found["day"]))
        except ValueError:
            raise ValueError(f'has "{found[0]}", which is not a real date') from None
        return CalendarDay(int(found["year"]) if found["year"] else None, month, int(found["day"]))

    def ranked_weekdays(self) -> tuple[str, bool]:
        """`the first monday of the month` as cron's weekday field, and whether it named the month."""
        found = self.take(rf"({_RANK}(?:{_AND}{_RANK})*) ({_DAY})(?: ({_OF_MONTH}))?")
        if not found:
            return "", False
        day = _index(found[2], DAY_NAMES)
        ranks = map(_rank, re.findall(_RANK, found[1]))
        return ",".join(f"{day}L" if rank == "L" else f"{day}#{rank}" for rank in ranks), bool(found[3])

    def month_days(self) -> tuple[str, bool]:
        """`the 1st and 15th` as cron's day field, and whether it named the month."""
        one = rf"(?:the )?{_RANK}(?: day)?"
        found = self.take(rf"({one}(?:{_AND}{one})*)(?: ({_OF_MONTH}))?")
        return (",".join(map(_rank, re.findall(_RANK, found[1]))), bool(found[2])) if found else ("", False)

    def weekdays(self) -> tuple[list[int], bool]:
        """The days, Sunday being 0, and whether they are put as a habit: `fridays`, `mon and thu`."""
        found = self.take(rf"{_DAYS}(?:(?:{_AND}| |/)(?:every |on )?{_DAYS})*")
        if not found:
            return [], False
        days: set[int] = set()
        for item in re.findall(rf"\b{_DAYS}\b", found[0]):
            names = re.findall(_DAY, item) or (["sat", "sun"] if "end" in item else ["mon", "fri"])
            first, last = _index(names[0], DAY_NAMES), _index(names[-1], DAY_NAMES)
            days.update((first + ahead) % 7 for ahead in range((last - first) % 7 + 1))
        return sorted(days), len(days) > 1 or found[0].endswith("days")

    def window(self) -> tuple[time, time] | None:
        found = self.take(rf"(?:from |between )({_TIME})(?:{_TO}| and | until )({_TIME})")
        found = found or self.take(rf"({_TIME}){_TO}({_TIME})")
        if not found:
            return None
        first, last = _times([found[1], found[2]], "")
        return first, last

    def times(self, part_of_day: str) -> list[time]:
        found = self.take(rf"{_TIME}(?:{_AND}(?:at )?{_TIME})*")
        words = re.findall(_TIME, found[0]) if found else []
        return sorted(set(_times(words, part_of_day)))


def _index(word: str, names: tuple[str, ...]) -> int:
    return [name[:3] for name in names].index(word[:3])


def _rank(word: str) -> str:
    return "L" if word == "last" else str(_RANKS.index(word) + 1) if word in _RANKS else word[:-2]


def _times(words: list[str], part_of_day: str) -> list[time]:
    clocks = [_time(word, part_of_day) for word in words]
    for word, clock in zip(words, clocks, strict=True):
        # In "5:30 and 6:30pm" the pm may well be meant for both.
        if (
            re.fullmatch(r"[1-9][0-9]?:..", word)
            and words[-1].endswith("pm")
            and clock.hour + 12 <= clocks[-1].hour
        ):
            raise ValueError(f"is ambiguous; write {word}am or {word}pm")
    return clocks


def _time(word: str, part_of_day: str) -> time:
    found = re.fullmatch(r"([0-9]+)(?:([:.])([0-9]+))? ?([ap]m)?", word)
    if not found:
        return time(0 if word == "midnight" else 12)
    hour, minute, half = int(found[1]), int(found[3] or 0), found[4]
    if hour > 23 or minute > 59 or (half and not 1 <= hour <= 12):
        raise ValueError(f'has "{word}", which is not a time of day; write it like 9am, 5:30pm or 17:30')
    twelve_hour = 1 <= hour <= 12 and not word.startswith("0")
    if not half and twelve_hour:
        if part_of_day == "morning":
            half = "am" if hour < 12 else None
        elif part_of_day == "afternoon" or (part_of_day and 5 <= hour < 12):
            half = "pm"
        if not half and (part_of_day or found[2] != ":"):
            raise ValueError(f"is ambiguous; write {word}am or {word}pm")
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    if part_of_day not in ("", "night") and (hour < 12) != (part_of_day == "morning"):
        raise ValueError(f'has "{word}", which is not in the {part_of_day}')
    return time(hour, minute)
