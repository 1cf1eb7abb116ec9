"""The kinds of value that workflow and config keys take. A `read` function checks and normalises text."""

import re
from collections.abc import Callable
from typing import Annotated, dataclass_transform

import msgspec
from msgspec import Meta

from px0.durations import seconds


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(msgspec.field,))
class Section(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A map with fixed keys."""


def about(description: str) -> Meta:
    return Meta(description=description)


def kind(name: str, read: Callable[[str], str]) -> Meta:
    return Meta(extra={"kind": name, "read": read})


def _duration(text: str) -> str:
    seconds(text)
    return text.strip()


def _period(text: str) -> str:
    if seconds(text) <= 0:
        raise ValueError(f'"{text}" is no time at all; give a longer one, or leave the key out')
    return text.strip()


def _interval(text: str) -> str:
    if seconds(text) < 1 or seconds(text) % 1:
        raise ValueError(f'"{text}" must be a whole number of seconds, from 1s up')
    return text.strip()


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; give it a value, or leave the key out")
    return text


def _name(text: str) -> str:
    return _filled(text).strip()


def _variable(text: str) -> str:
    if not re.fullmatch(r"[^\s=:]+", text.strip()):
        raise ValueError("is not a variable's name; write NAME: value")
    return text.strip()


Duration = Annotated[str, kind("duration", _duration)]
Period = Annotated[str, kind("duration", _period)]
Interval = Annotated[str, kind("duration", _interval)]
Text = Annotated[str, kind("text", _filled)]
Name = Annotated[str, kind("name", _name)]
Link = Annotated[str, kind("URL", _name)]
"""Not checked further, as it may be a template or git's own form."""
PathText = Annotated[str, kind("path", _name)]
Variable = Annotated[str, kind("name", _variable)]
Count = Annotated[int, Meta(ge=1)]
Argv = Annotated[list[str], Meta(min_length=1)]
Script = Annotated[str, Meta(extra={"kind": "text", "read": _filled, "by_lines": True})]
Command = Script | Argv


def listed(value: str | list[str] | None) -> list[str]:
    """The values of a key that takes one or a list."""
    return [value] if isinstance(value, str) else list(value or ())


def argv_of(command: str | list[str]) -> list[str]:
    """A string goes to the shell; a list is an argv."""
    return ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
