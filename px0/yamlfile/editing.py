"""Changing keys in a YAML file's text, keeping its comments and layout."""

import io
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML


def with_keys(text: str, changes: Mapping[str, Any]) -> str:
    """Set each dotted key; None removes it, and any map that this leaves empty."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    root = yaml.load(text) or {}
    for key, value in changes.items():
        _change(root, key.split("."), value)
    if not root:
        return ""
    written = io.StringIO()
    yaml.dump(root, written)
    return written.getvalue()


def _change(entries: dict[str, Any], path: list[str], value: Any) -> None:
    name, *rest = path
    if rest:
        inner = entries[name] if isinstance(entries.get(name), dict) else {}
        _change(inner, rest, value)
        value = inner or None
    if value is None:
        entries.pop(name, None)
    else:
        entries[name] = value
