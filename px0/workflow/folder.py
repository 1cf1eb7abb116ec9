"""Which files in workflows/ are workflows."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from px0.errors import InvalidError, NotFoundError
from px0.phrasing import nearest
from px0.store import Store

SUFFIXES = (".yaml", ".yml")
MAX_WORKFLOWS = 50_000


def is_leftover(name: str) -> bool:
    """Dot-files, and what editors, patches and sync clients leave beside a file."""
    return (
        name.startswith((".", "#", "~"))
        or name.endswith(("~", ".swp", ".swo", ".bak", ".orig", ".rej", ".tmp", "___"))
        or ".sync-conflict-" in name
        or "conflicted copy" in name
    )


def id_of(name: str) -> str | None:
    """The workflow that a file name belongs to, as its own file or as its override."""
    if not name.endswith(SUFFIXES) or is_leftover(name) or not name.isprintable():
        return None
    return name.rpartition(".")[0].removesuffix(".local")


def is_override(name: str) -> bool:
    return name.endswith((".local.yaml", ".local.yml"))


def names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []


def group(names: Iterable[str]) -> dict[str, list[str]]:
    """The file names of each workflow, sorted. An override with no workflow is left out."""
    groups: dict[str, list[str]] = {}
    for name in sorted(names):
        if workflow_id := id_of(name):
            groups.setdefault(workflow_id, []).append(name)
    return {key: names for key, names in groups.items() if not all(map(is_override, names))}


def possible_names(workflow_id: str) -> list[str]:
    return [f"{workflow_id}{part}{suffix}" for part in ("", ".local") for suffix in SUFFIXES]


def names_of(folder: Path, workflow_id: str) -> list[str]:
    """What `group` would say of one workflow, without listing the folder."""
    present = [
        name
        for name in possible_names(workflow_id)
        if "/" not in name and os.path.lexists(f"{folder}/{name}")
    ]
    return group(present).get(workflow_id, [])


def path_of(store: Store, workflow_id: str) -> Path:
    """Raises NotFoundError, also for an id that would lead out of the folder."""
    for name in names_of(store.workflows, workflow_id):
        if not is_override(name):
            return store.workflows / name
    raise not_found(store, workflow_id)


def not_found(store: Store, workflow_id: str) -> NotFoundError:
    if names_of(store.archive, workflow_id):
        return NotFoundError(f'"{workflow_id}" is archived; bring it back with `px0 workflows unarchive`')
    hint = nearest(workflow_id[:100], list(group(names_in(store.workflows)))) or "; see `px0 workflows list`"
    return NotFoundError(f'there is no workflow "{workflow_id}"{hint}')


def new_path(store: Store, workflow_id: str) -> Path:
    """Where a workflow that px0 creates goes. Such ids are kept easy to type."""
    name = f"{workflow_id}.yaml"
    if not re.fullmatch(r"\w[\w.-]*", workflow_id) or id_of(name) != workflow_id or len(name.encode()) > 200:
        raise InvalidError(
            f'"{workflow_id}" cannot be an id; use up to 195 letters, digits, "-", "_" and ".", with no ".local" last'
        )
    return store.workflows / name


def strays(store: Store) -> Iterator[tuple[Path, str]]:
    """Files that look meant as workflows and are not loaded, each with the reason."""
    names = names_in(store.workflows)
    loaded = group(names)
    for name in sorted(names):
        if id_of(name) in loaded or is_leftover(name) or name == store.archive.name:
            continue
        path = store.workflows / name
        if path.is_dir():
            for inner in sorted(path.rglob("*.y*ml")):
                if id_of(inner.name):
                    yield inner, "is in a subfolder, so it is not loaded; move it up to workflows/"
        elif id_of(name):
            yield path, f"overrides nothing, as there is no {id_of(name)}.yaml; rename or remove it"
        elif name.endswith(SUFFIXES):
            yield path, "has unprintable characters in its name, so it is not loaded; rename it"
        elif re.search(r"\.(y[a-z]{1,4}(\.\w+)?|json|toml)$|^(?!readme|license)[^.]+$", name, re.IGNORECASE):
            yield path, "is not loaded, as its name does not end in .yaml; rename it"
