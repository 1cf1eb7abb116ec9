"""From what a source printed to its items, and from an item to the key that it is known by."""

import re
from hashlib import blake2b
from typing import Any

import msgspec

from px0.errors import Px0Error

LIMIT = 16 << 20
_LONGEST_KEY = 48
_MEANT_AS_JSON = re.compile(r'\s*(\{\s*("|$)|\[\s*([{"]|$))')
_canonical = msgspec.json.Encoder(order="sorted").encode


def check_size(size: int) -> None:
    if size > LIMIT:
        raise Px0Error(f"the result is larger than the limit of {LIMIT >> 20} MiB")


def parse(text: str) -> Any:
    """One JSON array or object, or else a list of lines."""
    if text.lstrip().startswith(("[", "{")):
        try:
            return msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError):
            pass
    return [_line(line.removesuffix("\r")) for line in text.split("\n") if line.strip()]


def _line(line: str) -> Any:
    """Each line is read alone, so that it is the same item whatever is printed beside it."""
    if not line.startswith(("[", "{", '"')):
        return line
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, RecursionError):
        # Taken as lines, JSON that was cut short would fire on its fragments.
        if _MEANT_AS_JSON.match(line):
            raise Px0Error("the result is broken JSON; print one array, or one value on each line") from None
        return line


def select(result: Any, path: str | None) -> list[Any]:
    if path and result != []:
        import jmespath

        # A lone JSON line reads as an object, but a path that starts with a bracket means a list.
        whole = [result] if isinstance(result, dict) and path.startswith("[") else result
        try:
            result = jmespath.search(path, whole)
        except jmespath.exceptions.JMESPathError as error:
            raise Px0Error(f'select "{path}" does not fit the result: {str(error)[:200]}') from None
        if result is None:
            raise Px0Error(f'select "{path}" finds nothing in the result{_fields_of(whole)}')
    return result if isinstance(result, list) else [result]


def by_key(items: list[Any], field: str | None, usual: str | None = None) -> dict[str, Any]:
    """An item is known by `field`; with none, by its tool's `usual` field if it has that, or else by all of it."""
    keyed: dict[str, Any] = {}
    for item in items:
        identity = _field(item, field) if field else item
        if usual and not field and isinstance(item, dict):
            identity = item.get(usual, item)
        key = _canonical(identity)
        is_short = len(key) <= _LONGEST_KEY
        keyed.setdefault(key.decode() if is_short else "#" + blake2b(key, digest_size=16).hexdigest(), item)
    return keyed


def _field(item: Any, field: str) -> Any:
    value = item
    for name in (field,) if isinstance(item, dict) and field in item else field.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    if value is None:
        raise Px0Error(f'an item has no "{field}" to serve as its key{_fields_of(item)}')
    return value


def _fields_of(value: Any) -> str:
    return f"; its fields are {', '.join(list(value)[:20])}" if isinstance(value, dict) and value else ""
