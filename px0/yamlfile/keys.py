"""A dotted key and its value as they are typed on a command line."""

import re
from contextlib import suppress
from typing import Any

from msgspec import inspect as types

from px0.errors import InvalidError
from px0.phrasing import nearest
from px0.problems import ProblemsError
from px0.yamlfile.convert import bare, choices, extras, shape_of
from px0.yamlfile.editing import data_of
from px0.yamlfile.spelling import Verbatim


def shape_at(model: type, key: str) -> types.Type:
    """Raises InvalidError, naming the nearest right key."""
    shape, parent = shape_of(model), ""
    for name in key.split("."):
        inner: dict[str, types.Type] = {}
        for option in map(bare, choices(shape)):
            if isinstance(option, types.StructType):
                inner |= {field.encode_name: field.type for field in option.fields}
            elif name and isinstance(option, types.DictType | types.AnyType):
                inner[name] = getattr(option, "value_type", option)
        if name not in inner:
            known = [parent + other for other in inner]
            hint = nearest(name, list(inner)).replace('mean "', f'mean "{parent}')
            # Only the name is quoted back: what follows an = may be a secret.
            typed = re.split("[=:]", key)[0]
            others = f"; the keys there are {', '.join(known)}" if known else ""
            raise InvalidError(f'"{typed}" is not a key{hint or others}')
        shape, parent = inner[name], f"{parent}{name}."
    return shape


def typed_value(model: type, key: str, text: str) -> Any:
    """Text stays text unless the key takes a truth value, a number, `[a, list]` or `{a: map}`."""
    options, word = [bare(option) for option in choices(shape_at(model, key))], text.strip().lower()

    def takes(*kinds: type) -> bool:
        return any(isinstance(option, kinds) for option in options)

    if takes(types.BoolType) and word in ("true", "yes", "on", "false", "no", "off"):
        return word in ("true", "yes", "on")
    if takes(types.IntType) and re.fullmatch("[0-9]{1,15}", word):
        return int(word)
    # `[ -f x ]` and `{ a; b; }` are shell.
    is_bracketed = re.fullmatch(r"[\[{].*", word) and not (takes(types.StrType) and word[1:2] == " ")
    if is_bracketed and takes(types.ListType, types.DictType, types.StructType, types.AnyType):
        with suppress(ProblemsError):
            data_of(f"value: {text}".encode(), "")
            return Verbatim(text.strip())
    for option in options:
        # Two waits, rather than the one duration that "30s, 1m" also is.
        if isinstance(option, types.ListType) and extras(option.item_type).get("kind") == "duration":
            return [part.strip() for part in text.split(",")] if "," in text else text
    return text
