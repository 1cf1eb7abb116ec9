"""A new file, as a person would write it."""

import re
from collections.abc import Mapping
from typing import Any

from px0.store import Store
from px0.workflow.schema import WORKFLOW_SCHEMA
from px0.yamlfile.spelling import entry


def to_yaml(data: Mapping[str, Any]) -> str:
    """Keys keep their order, and those whose value is None are left out."""
    return "".join(f"{entry(name, value)}\n" for name, value in data.items() if value is not None)


def with_modeline(store: Store, text: str) -> str:
    """A workflow's text under the comment that leads editors to the schema, if `init` has written one."""
    if "yaml-language-server:" in text or not (store.home / WORKFLOW_SCHEMA).exists():
        return text
    return f"# yaml-language-server: $schema=../{WORKFLOW_SCHEMA}\n{text}"


def literal(text: str) -> str:
    """The template that renders as this very text."""
    return re.sub(r"\{(?=[{%#])", '{{ "{" }}', text)
