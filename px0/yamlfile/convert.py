"""From a tree of text to a typed model. A value that cannot be read is reported and left out."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from msgspec import inspect as types

from px0.phrasing import nearest
from px0.problems import Problem
from px0.yamlfile.tree import NO_BREAK_SPACE, Node

Model = TypeVar("Model")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,39})(\.[0-9]{1,18})?")
_LEFT_OUT = object()

shape_of: Callable[[type], types.Type] = cache(types.type_info)


def convert(node: Node, model: type[Model], problems: list[Problem]) -> Model | None:
    value = _Converter(problems).value(node, shape_of(model), "")
    return value if isinstance(value, model) else None


def bare(shape: types.Type) -> types.Type:
    return bare(shape.type) if isinstance(shape, types.Metadata) else shape


def choices(shape: types.Type) -> list[types.Type]:
    """The shapes that a key accepts, apart from null."""
    inner = bare(shape)
    options = inner.types if isinstance(inner, types.UnionType) else (shape,)
    return [option for option in options if not isinstance(option, types.NoneType)]


def extras(shape: types.Type) -> dict[str, Any]:
    return (shape.extra or {}) if isinstance(shape, types.Metadata) else {}


def wanted(shape: types.Type) -> str:
    """What a key takes, in words."""
    options = choices(shape)
    if len(options) > 1:
        return " or ".join(map(wanted, options))
    match bare(options[0]):
        case types.EnumType(cls=members):
            return "one of " + ", ".join(member.value for member in members)
        case types.StructType() | types.DictType():
            return "a map"
        case types.ListType():
            return "a list"
        case types.BoolType():
            return "true or false"
        case types.IntType():
            return "a whole number"
        case types.AnyType():
            return "any value"
    name = extras(options[0]).get("kind", "text")
    return "text" if name == "text" else f"a {name}"


class _Converter:
    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems

    def report(self, node: Node, key: str, message: str) -> object:
        self.problems.append(Problem(node.file, node.line, key, message))
        return _LEFT_OUT

    def value(self, node: Node, shape: types.Type, key: str) -> Any:
        options = choices(shape)
        for option in options:
            match bare(option), node.value:
                case types.AnyType(), _:
                    return _as_json(node)
                case types.StructType() as struct, dict(entries):
                    return self.section(node, entries, struct, key)
                case types.DictType() as mapping, dict(entries):
                    return self.mapping(entries, mapping, key)
                case types.ListType() as sequence, list(items):
                    return self.sequence(node, items, sequence, key)
                case types.BoolType(), str(text) if text.strip().lower() in _BOOLEANS:
                    return _BOOLEANS[text.strip().lower()]
        if isinstance(node.value, str):
            for option in options:
                if isinstance(bare(option), types.StrType | types.IntType | types.EnumType):
                    return self.scalar(node, node.value, option, key)
        return self.report(node, key, _mismatch(node, shape))

    def scalar(self, node: Node, text: str, shape: types.Type, key: str) -> object:
        if "\0" in text:
            return self.report(node, key, "holds a NUL character; remove it")
        if node.plain and re.fullmatch("[“‘„].*[”’“]", text):
            return self.report(node, key, "is in typographic quotes; use straight ones (\" or ')")
        if node.joined and extras(shape).get("by_lines"):
            message = (
                "has lines that YAML joins into one; put | after the colon to keep them, or > to join them"
            )
            return self.report(node, key, message)
        match bare(shape):
            case types.EnumType(cls=members):
                by_name = {member.value: member for member in members}
                if text.strip().lower() in by_name:
                    return by_name[text.strip().lower()]
                return self.report(node, key, _mismatch(node, shape) + nearest(text, list(by_name)))
            case types.IntType(ge=least):
                if not re.fullmatch(r"[+-]?[0-9]{1,15}", text.strip()):
                    return self.report(node, key, _mismatch(node, shape))
                if least is not None and int(text) < least:
                    return self.report(node, key, f"is {text}; the least is {least}")
                return int(text)
        try:
            return extras(shape).get("read", str)(text)
        except ValueError as error:
            return self.report(node, key, str(error))

    def sequence(self, node: Node, items: list[Node], shape: types.ListType, key: str) -> object:
        if shape.min_length and not items:
            return self.report(node, key, "is an empty list; give it a value, or leave the key out")
        values = [self.value(item, shape.item_type, key) for item in items]
        return _LEFT_OUT if _LEFT_OUT in values else values

    def mapping(self, entries: dict[str, Node], shape: types.DictType, parent: str) -> object:
        values = {}
        for name, node in entries.items():
            key = f"{parent}.{re.split('[=:]', name)[0]}"
            if not node.removal:
                checked_name = self.scalar(node._replace(plain=False), name, shape.key_type, key)
                values[checked_name] = self.value(node, shape.value_type, key)
        return {name: value for name, value in values.items() if _LEFT_OUT not in (name, value)}

    def section(self, node: Node, entries: dict[str, Node], shape: types.StructType, parent: str) -> object:
        fields = {field.encode_name: field for field in shape.fields}
        values = {}
        for name, child in entries.items():
            key = f"{parent}.{name}" if parent else name
            if name not in fields:
                self.report(child, key, _unknown(name, shape))
            elif not child.is_null or _is_home(child, fields[name].type):
                values[fields[name].name] = self.value(child, fields[name].type, key)
        for field in shape.fields:
            if field.required and field.name not in values:
                values[field.name] = self.report(node, parent, f'needs the key "{field.encode_name}"')
            if field.required and values[field.name] is _LEFT_OUT:
                return _LEFT_OUT
        return shape.cls(**{name: value for name, value in values.items() if value is not _LEFT_OUT})


def _is_home(node: Node, shape: types.Type) -> bool:
    """To YAML `~` is null, but `workdir: ~` means the home folder."""
    return node.value == "~" and any(extras(option).get("kind") == "path" for option in choices(shape))


def _mismatch(node: Node, shape: types.Type) -> str:
    if isinstance(node.value, str):
        # Text where a map or list belongs is not quoted back: it may be `TOKEN=...`.
        match bare(choices(shape)[0]):
            case types.ListType() | types.StructType() | types.DictType() if "\u00a0" in node.value:
                return NO_BREAK_SPACE
            case types.ListType():
                return "wants a list, not text; put it in brackets: [a, b]"
            case types.StructType() | types.DictType():
                return "wants a map, not text; write `key: value` lines indented under it"
        return f'wants {wanted(shape)}, not "{node.value[:80]}"'
    if isinstance(node.value, list):
        return f"wants {wanted(shape)}, not a list"
    return f'wants {wanted(shape)}, not a map; put a value that holds ": " or starts with {{ in quotes'


def _unknown(name: str, shape: types.StructType) -> str:
    if "\u00a0" in name:
        return NO_BREAK_SPACE
    if ":" in name:
        return "needs a space after the colon"
    for field in shape.fields:
        for section in map(bare, choices(field.type)):
            if isinstance(section, types.StructType) and any(f.encode_name == name for f in section.fields):
                return f'is not a key here; indent it under "{field.encode_name}:"'
    known = [field.encode_name for field in shape.fields]
    return "is not a key" + (nearest(name, known) or f"; the keys here are {', '.join(known)}")


def _as_json(node: Node) -> object:
    """Free-form data has no type to go by: unquoted JSON numbers, booleans and null are those, the rest text."""
    if isinstance(node.value, list):
        return [_as_json(item) for item in node.value]
    if isinstance(node.value, dict):
        return {name: _as_json(child) for name, child in node.value.items() if not child.removal}
    if node.is_null:
        return None
    return json.loads(node.value) if node.plain and _JSON_SCALAR.fullmatch(node.value) else node.value
