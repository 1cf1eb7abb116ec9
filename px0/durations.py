"""Lengths of time as people type and read them."""

import re
from functools import lru_cache

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86400, 604800
LONGEST = 36500 * DAY

_SPELLINGS = {
    0.001: "ms millisecond milliseconds",
    1: "s sec secs second seconds",
    MINUTE: "m min mins minute minutes",
    HOUR: "h hr hrs hour hours",
    DAY: "d day days",
    WEEK: "w wk wks week weeks",
}
_UNITS = {word: size for size, words in _SPELLINGS.items() for word in words.split()}
_PART = r"([0-9]{1,12}(?:\.[0-9]{1,6})?)\s*([a-z]+)(?:\s*,)?\s*(?:and\s+)?"


@lru_cache(maxsize=256)
def seconds(text: str) -> float:
    """Read `90s`, `1h30m` or `5 min`. Raises ValueError with a message for the user."""
    rest, total, part = text.strip().lower(), 0.0, re.compile(_PART)
    if rest == "0":
        return 0.0
    if re.fullmatch(r"[0-9.]+", rest):
        raise ValueError(f'"{text}" has no unit; write {rest}s, {rest}m or {rest}h')
    if found := re.fullmatch(r"([0-9.]+) ?M", text.strip()):
        raise ValueError(f'"{text}" could be minutes or months; write {found[1]}m, or a number of days')
    position = 0
    while position < len(rest) or not position:
        found = part.match(rest, position)
        if not found or found[2] not in _UNITS:
            raise ValueError(f'"{text}" is not a duration; write it like 90s, 5m, 1h30m, 2d or 1w')
        total += float(found[1]) * _UNITS[found[2]]
        position = found.end()
    if total > LONGEST:
        raise ValueError(f'"{text}" is longer than the limit of 100 years')
    return total


def spell(length: float) -> str:
    """The two largest units of a length, such as `1h30m`, for people to read."""
    if 0 < length < 1:
        return f"{max(1, int(length * 1000))}ms"
    rest = round(length)
    parts: list[str] = []
    for unit, size in (("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", 1)):
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return "".join(parts[:2]) or "0s"
