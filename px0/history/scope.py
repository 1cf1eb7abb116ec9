"""Which of a store's files the history keeps."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from px0.config import load_config
from px0.problems import ProblemsError
from px0.store import Store
from px0.workflow.folder import is_leftover, possible_names

SETTINGS_AND_CODE = ("config.yaml", "user_prompt.md", "workflows", "agents", "tools", "handlers")
MAX_BYTES = 5 << 20
_NOTE_SUFFIXES = (".md", ".markdown", ".txt")
_GENERATED = ("__pycache__", "node_modules", "venv")

Found = tuple[str, os.stat_result | None]
"""A path from the store, and what lstat says; None for a file or folder that cannot be looked at."""


def is_private(path: str) -> bool:
    """Overrides and env files, which hold secrets."""
    return ".local." in path or ".env." in path or path.endswith(".env")


def is_brain(root: str) -> bool:
    return root.partition("/")[0] not in SETTINGS_AND_CODE


def inside(store: Store, path: str) -> str | None:
    """Where a path that a user wrote really is, from the store; None if that is not within it."""
    relative = os.path.relpath(os.path.realpath(store.resolve(path)), os.path.realpath(store.home))
    return None if relative.partition("/")[0] in (".", "..") else relative


def is_reached_without_links(store: Store, path: str) -> bool:
    parent = os.path.dirname(path)
    return not parent or inside(store, f"./{parent}") == parent


def everything(store: Store) -> tuple[str, ...]:
    """With the brain, unless it is a vault outside the store or a broken config hides where it is."""
    with suppress(ProblemsError):
        if brain := inside(store, load_config(store).brain.path):
            return (*SETTINGS_AND_CODE, brain)
    return SETTINGS_AND_CODE


def files_of(directory: str, *names: str) -> list[str]:
    """Every path that these workflows or agents can have, with those of their overrides."""
    return [f"{directory}/{file}" for name in names for file in possible_names(name)]


def env_files_named(store: Store, source: bytes) -> list[str]:
    """By a workflow's file, or by an override; also by one that is broken."""
    import re

    from px0.yamlfile.sources import decode

    named = r"""env_file["']?\s*:\s*(?:[|>][+-]?\s+)?(?:"([^"\n]+)"|'([^'\n]+)'|(\S(?:(?! #|[,}]).)*))"""
    paths = ("".join(forms).strip() for forms in re.findall(named, decode(source)))
    return [found for path in paths if "\0" not in path and (found := inside(store, path))]


def walk(store: Store, roots: Iterable[str]) -> Iterator[Found]:
    """The files and links at or under these paths. No link is followed."""
    for root in roots:
        if is_reached_without_links(store, root):
            are_notes = is_brain(root)
            for path, file in _descend(f"{store.home}/", root, f"{root}/ingested" if are_notes else ""):
                if not are_notes or file is None or path.lower().endswith(_NOTE_SUFFIXES):
                    yield path, file


def _descend(home: str, root: str, left_out: str) -> Iterator[Found]:
    unvisited = [root]
    while unvisited:
        path = unvisited.pop()
        try:
            file = os.lstat(home + path)
            if stat.S_ISREG(file.st_mode) or stat.S_ISLNK(file.st_mode):
                yield path, file if file.st_size <= MAX_BYTES else None
            elif stat.S_ISDIR(file.st_mode) and path != left_out:
                names = os.listdir(home + path)
                unvisited += [f"{path}/{n}" for n in names if not is_leftover(n) and n not in _GENERATED]
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            yield path, None
