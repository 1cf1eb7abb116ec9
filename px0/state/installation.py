"""What `daemon install` recorded. It is a local file of the store, so that it outlives a deleted state."""

import json
from pathlib import Path
from typing import TypedDict

from px0.files import write_atomically
from px0.store import Store


class Installation(TypedDict):
    backend: str
    path: str
    """The PATH of install time, which runs get."""
    lang: str | None


def _file(store: Store) -> Path:
    return store.home / ".service.local.json"


def read(store: Store) -> Installation | None:
    try:
        installation: Installation = json.loads(_file(store).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return installation


def write(store: Store, installation: Installation) -> None:
    write_atomically(_file(store), json.dumps(installation))


def erase(store: Store) -> None:
    _file(store).unlink(missing_ok=True)
