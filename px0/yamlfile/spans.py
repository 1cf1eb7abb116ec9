"""Where each key and value stands in a YAML text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml


class Span(NamedTuple):
    start: int
    end: int
    """Just after its own last character: comments and blank lines that follow are not part of it."""
    pairs: "list[tuple[Span, Span]] | None" = None
    """A map's keys and values."""
    text: str | None = None
    """A scalar's."""
    style: str = ""
    """A scalar's quote, `|` or `>`."""
    is_flow: bool = False

    def index_of(self, name: str) -> int | None:
        return next((index for index, (key, _) in enumerate(self.pairs or ()) if key.text == name), None)


def root_of(text: str) -> Span:
    """Of valid YAML without a BOM. A text of comments only has an empty span at its end."""
    events = yaml.parse(text, Loader=yaml.CBaseLoader)
    for event in events:
        if isinstance(event, yaml.NodeEvent) and (span := _span(event, events, text)).text != "":
            return span
    return Span(len(text), len(text), text="")


def _marks(event: yaml.Event) -> tuple[int, int]:
    assert event.start_mark
    assert event.end_mark
    return event.start_mark.index, event.end_mark.index


def _span(event: yaml.NodeEvent, events: Iterator[yaml.Event], text: str) -> Span:
    start, end = _marks(event)
    if isinstance(event, yaml.ScalarEvent):
        if event.style in ("|", ">"):
            # The parser's mark is past the blank lines, which belong to the value only with `+`.
            typed = text[start:end]
            keeps_blanks = re.match(r"[^\n#]*\+", typed)
            end = start + len(re.sub(r"\r?\n *\Z" if keeps_blanks else r"(\r?\n *)+\Z", "", typed))
        return Span(start, end, text=event.value, style=event.style or "")
    if not isinstance(event, yaml.CollectionStartEvent):
        return Span(start, end)
    children = []
    while isinstance(child := next(events), yaml.NodeEvent):
        children.append(_span(child, events, text))
    is_map = isinstance(event, yaml.MappingStartEvent)
    return Span(
        start,
        _marks(child)[1] if event.flow_style else children[-1].end,
        pairs=list(zip(children[::2], children[1::2], strict=True)) if is_map else None,
        is_flow=bool(event.flow_style),
    )
