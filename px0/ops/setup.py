"""Laying out a store."""

import json
import os

import msgspec

from px0.config import Config
from px0.files import make_folder, write_atomically
from px0.history.changes import recording
from px0.ops import saving
from px0.ops.access import Access
from px0.workflow.schema import CONFIG_SCHEMA, GENERATED, WORKFLOW_SCHEMA, json_schema

FOLDERS = ("workflows", "handlers", "agents", "tools", "brain", "output")
IGNORED = ("*.local.*", ".env*", "*.env", ".state/", "output/")
_CONFIG = f"""\
# yaml-language-server: $schema={CONFIG_SCHEMA}
# `px0 config list` shows every setting, and `px0 config set KEY VALUE` changes one.
# Secrets and one machine's settings go in config.local.yaml, which is merged over this file.
"""
_EDITOR_SETTINGS = ".vscode/settings.json"
_SCHEMA_FILES = {
    f"./{WORKFLOW_SCHEMA}": ["workflows/*.yaml", "workflows/*.yml"],
    f"./{CONFIG_SCHEMA}": ["/config.yaml", "/config.local.yaml"],
}


class Layout(msgspec.Struct):
    store: str
    state: str
    created: list[str]
    warnings: list[str]


def init(access: Access) -> Layout:
    """Make what is missing. Nothing that is there is touched, but for px0's own schemas once they are stale."""
    home = access.store.home
    files = {
        "config.yaml": _CONFIG,
        ".gitignore": "".join(f"{pattern}\n" for pattern in IGNORED),
        _EDITOR_SETTINGS: _json({"yaml.schemas": _SCHEMA_FILES}),
        WORKFLOW_SCHEMA: _json(json_schema()),
        CONFIG_SCHEMA: _json(json_schema(Config)),
    }
    created = [f"{name}/" for name in FOLDERS if not os.path.lexists(home / name)]
    for name in created:
        make_folder(home / name)
    found = {name: (home / name).read_text(errors="replace") for name in files if (home / name).is_file()}
    with saving.in_turn(access.store), recording(access.store, "Lay out the store", ["config.yaml"]):
        for name, content in files.items():
            is_stale = GENERATED in content and GENERATED in found.get(name, "") and found[name] != content
            if is_stale or not os.path.lexists(home / name):
                write_atomically(home / name, content, overwrite=is_stale)
                created.append(name)
    found = files | found
    warnings = []
    if lacking := [pattern for pattern in IGNORED if pattern not in found[".gitignore"].split()]:
        warnings.append(f".gitignore lacks {' '.join(lacking)}; add those lines, or git may take in secrets")
    if WORKFLOW_SCHEMA not in found[_EDITOR_SETTINGS]:
        warnings.append(
            f'for completion, add to {_EDITOR_SETTINGS}: "yaml.schemas": {json.dumps(_SCHEMA_FILES)}'
        )
    return Layout(str(home), str(access.store.state), created, warnings)


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"
