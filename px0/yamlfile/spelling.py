"""Values as YAML text that px0, and any other YAML reader, reads back unchanged."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from px0.errors import InvalidError

_GUESSED = re.compile(r"true|false|yes|no|on|off|y|n|null|\.inf|\.nan|\.[0-9_].*|\.\.\..*", re.IGNORECASE)
_PLAIN_START = re.compile(r"[^\W\d]|[./$(]|~/|([0-9]+(ms|[smhdw]))+$")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_WIDEST_LIST = 90


class Verbatim(str):
    """One line of YAML, to be written as it was typed."""


def inline(value: Any, *, in_flow: bool = False, quote: str = "") -> str:
    """On one line. Text is put in `quote` if that is given and can hold it."""
    match value:
        case Verbatim():
            return value
        case str():
            return _text(str(value), in_flow, quote)
        case float():
            # With an exponent it would be read as text.
            return format(Decimal(repr(value)), "f")
        case Mapping():
            pairs = (f"{inline(k, in_flow=True)}: {inline(v, in_flow=True)}" for k, v in value.items())
            return "{" + ", ".join(pairs) + "}"
        case list() | tuple():
            return "[" + ", ".join(inline(item, in_flow=True) for item in value) + "]"
    return "null" if value is None else str(value).lower()


def after_colon(value: Any, indent: str, step: str = "  ") -> str:
    """What follows the colon of a key that stands at `indent`, in block style, without a last line end."""
    inner = indent + step
    if isinstance(value, Mapping) and value:
        return "".join(f"\n{inner}{entry(name, item, inner, step)}" for name, item in value.items())
    if isinstance(value, list | tuple) and _wants_lines(value):
        return "".join(f"\n{inner}- {after_colon(item, inner).lstrip()}" for item in value)
    if isinstance(value, str) and _fits_block(value):
        lines = value.removesuffix("\n").split("\n")
        header = " |" if value.endswith("\n") else " |-"
        return "\n".join([header, *(line and inner + line for line in lines)])
    return f" {inline(value)}"


def entry(name: str, value: Any, indent: str = "", step: str = "  ") -> str:
    return f"{inline(name)}:{after_colon(value, indent, step)}"


def _wants_lines(items: list[Any] | tuple[Any, ...]) -> bool:
    return any(isinstance(item, Mapping) for item in items) or len(inline(items)) > _WIDEST_LIST


def _fits_block(text: str) -> bool:
    return (
        "\n" in text
        and not re.search(r"\A\s|[ \t]\n|[ \t]\Z|\n\n\Z", text)
        and re.sub("[\n\t]", "", text).isprintable()
    )


def _text(text: str, in_flow: bool, quote: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise InvalidError("the text holds bytes that are not UTF-8; retype it")
    if text.isprintable():
        is_syntax = re.search(r"[\[\]{},:?#]| $" if in_flow else ": | #|[: ]$", text)
        if not quote and _PLAIN_START.match(text) and not is_syntax and not _GUESSED.fullmatch(text):
            return text
        if quote == "'" or (not quote and "'" not in text and re.search(r'["\\]', text)):
            return "'" + text.replace("'", "''") + "'"
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    return f"\\u{ord(character):04x}" if ord(character) < 0x10000 else f"\\U{ord(character):08x}"
