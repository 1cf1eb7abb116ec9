"""Tables and colour on a terminal, plain text in a pipe, and JSON on request."""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Annotated

import msgspec
import typer

from px0.durations import spell
from px0.ops.wording import printable as printable

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value, and nothing else.")]

_COLOURS = {
    "green": ("success", "active", "ok", "start"),
    "red": ("failed", "timeout", "interrupted", "invalid", "error", "stuck"),
    "yellow": ("skipped", "deferred", "paused", "pending", "cancelled", "warning", "skip", "hold"),
    "cyan": ("running",),
    "bright_black": ("completed", "archived"),
}
_COLOUR_OF = {word: colour for colour, words in _COLOURS.items() for word in words}


def print_json(value: object) -> None:
    write_bytes(msgspec.json.encode(value) + b"\n")


def write_bytes(content: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def is_terminal() -> bool:
    return sys.stdout.isatty()


def paint(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    """In `colour`, or else that of the state which the text names; plain unless on a terminal."""
    colour = colour or _COLOUR_OF.get(text.strip())
    if not (colour or bold) or not is_terminal() or os.environ.get("NO_COLOR"):
        return printable(text)
    return typer.style(printable(text), fg=colour, bold=bold or None)


def say(text: str) -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def report(value: object, text: str, as_json: bool) -> None:
    """For a command whose answer is a sentence."""
    if as_json:
        print_json(value)
    else:
        say(text)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, a row a line. On a terminal the last column is cut to fit."""
    cells = [list(headers), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)][:-1]
    if not is_terminal():
        layout = "  ".join([*(f"{{:{width}}}" for width in widths), "{}"])
        say("\n".join(layout.format(*row) for row in cells))
        return
    room = max(20, typer.get_terminal_size().columns - sum(widths) - 2 * len(widths))
    for number, (*row, last) in enumerate(cells):
        padded = [*map(str.ljust, row, widths), last if len(last) <= room else last[: room - 1] + "…"]
        print("  ".join(paint(cell, bold=number == 0) for cell in padded))


def _cell(value: object) -> str:
    return "-" if value is None or value == "" else str(value).replace("\n", " ")


def fields(pairs: Iterable[tuple[str, object]]) -> None:
    """Labelled values, less the empty ones."""
    shown = [(label, str(value)) for label, value in pairs if value not in (None, "", [])]
    width = max((len(label) for label, _ in shown), default=0) + 2
    for label, value in shown:
        print(paint(label.ljust(width), bold=True) + paint(value).replace("\n", "\n" + " " * width))


@lru_cache(maxsize=4096)
def local_time(iso: str | None) -> str:
    """An ISO time in the machine's zone; empty for none."""
    return datetime.fromisoformat(iso).astimezone().strftime("%a %Y-%m-%d %H:%M:%S") if iso else ""


def relative_time(iso: str) -> str:
    ahead = datetime.fromisoformat(iso).timestamp() - time.time()
    return f"in {spell(max(1, ahead))}" if ahead > 0 else f"{spell(max(1, -ahead))} ago"


def local_and_relative(iso: str | None) -> str:
    return f"{local_time(iso)} ({relative_time(iso)})" if iso else ""
