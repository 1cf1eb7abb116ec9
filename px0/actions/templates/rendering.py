"""Rendering a template into pieces, so that what its author wrote can be told from what was filled in."""

import json
import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import cache
from typing import Any, Self
from urllib.parse import quote, urlencode

from jinja2 import StrictUndefined, Undefined, nodes, pass_context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from px0.actions.failure import ActionError


class Origin(Enum):
    WRITTEN = auto()
    VALUE = auto()
    SAFE = auto()
    """The rest are values that went through the filter of that name."""
    TOJSON = auto()
    URLENCODE = auto()


class Piece(str):
    origin: Origin
    data: Any
    """The value before it became text."""

    def __new__(cls, data: Any, origin: Origin = Origin.VALUE) -> Self:
        piece = super().__new__(cls, _as_text(data))
        piece.origin = origin
        piece.data = str.__str__(piece) if isinstance(data, str | Undefined) else data
        return piece

    def __str__(self) -> str:
        # Jinja passes all that it yields through str(), which would otherwise strip the origin.
        return self

    @property
    def is_vouched_for(self) -> bool:
        return self.origin in (Origin.WRITTEN, Origin.SAFE)

    @property
    def is_json(self) -> bool:
        return self.origin is Origin.TOJSON or not isinstance(self.data, str)


def as_json(data: Any, indent: int | None = None) -> str:
    return json.dumps(data, ensure_ascii=False, allow_nan=False, indent=indent, default=_plain)


def _plain(data: Any) -> Any:
    if callable(data) and not isinstance(data, Undefined):
        raise TypeError(f'"{getattr(data, "__name__", data)}" is a function here, not a field')
    return list(data)


def _as_text(data: Any) -> str:
    if isinstance(data, str | Undefined):
        return str(data)
    return "" if data is None else as_json(data)


class _Missing(StrictUndefined):
    """Printing a missing field fails, but `{% if item.field %}` may ask for it."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A field named `items` or `values` comes before the dictionary's method."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


class _MarkWritten(NodeTransformer):
    def visit_TemplateData(self, node: nodes.TemplateData) -> nodes.Filter:
        return nodes.Filter(nodes.Const(node.data), "as written", [], [], None, None, lineno=node.lineno)


@pass_context  # which keeps Jinja from joining constants into plain text as it compiles
def _as_piece(_context: object, data: Any) -> Piece:
    return data if isinstance(data, Piece) else Piece(data)


def _tojson(data: Any, indent: int | None = None) -> Piece:
    return Piece(as_json(data, indent), Origin.TOJSON)


def _urlencode(data: Any) -> Piece:
    encoded = urlencode(data) if isinstance(data, dict) else percent_encoded(_as_text(data))
    return Piece(encoded, Origin.URLENCODE)


def percent_encoded(text: str, keep: str = "") -> str:
    return quote(text, safe=keep, errors="replace")


@cache
def _sandbox() -> _Sandbox:
    sandbox = _Sandbox(undefined=_Missing, finalize=_as_piece, keep_trailing_newline=True, optimized=False)
    sandbox.filters.update(
        {
            "as written": lambda text: Piece(text, Origin.WRITTEN),
            "safe": lambda data: Piece(data, Origin.SAFE),
            "tojson": _tojson,
            "urlencode": _urlencode,
        }
    )
    return sandbox


def pieces(template: str, values: Mapping[str, Any]) -> list[Piece]:
    """What a macro or a filter block puts together counts as one value. Raises ActionError."""
    sandbox = _sandbox()
    try:
        tree = _MarkWritten().visit(sandbox.parse(template)).set_environment(sandbox)
        return [_as_piece(None, chunk) for chunk in sandbox.from_string(tree).generate(values)]
    except Exception as error:  # an expression can raise anything
        start = " ".join(template.split())
        shown = f'the template "{start}"' if len(start) <= 80 else "a template"
        cause = re.sub(r"^'\w+ object' has no attribute '(.*)'$", r'there is no "\1"', str(error))
        raise ActionError(f"{shown} cannot be filled in: {cause}", permanent=True) from None
