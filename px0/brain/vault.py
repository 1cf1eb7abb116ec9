"""The folder of notes, which indexing only reads."""

import os
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

from px0.config import BrainSettings, Config
from px0.errors import NotFoundError
from px0.store import Store

SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".org")
LARGEST_NOTE = 8 << 20
UNSETTLED = "unsettled"
"""The stamp of a file so fresh that it could change again without its times showing it."""


class Survey(NamedTuple):
    """Stamps by path from the vault; a folder's path ends in a slash, but the vault's own is empty."""

    notes: dict[str, str]
    folders: dict[str, str]
    unreadable: list[str]


def locate(store: Store, config: Config) -> Path:
    """Only the store's own `brain/` may be missing: it is made when the first note is added."""
    folder = store.resolve(config.brain.path)
    if folder.is_dir() or (folder == store.resolve(BrainSettings().path) and not os.path.lexists(folder)):
        return folder
    raise NotFoundError(
        f"the brain {folder} is not there, or is no folder; mount or create it, or change brain.path"
    )


def identity(folder: Path) -> str:
    """It differs between a mounted vault and the bare mount point."""
    status = folder.stat()
    return f"{status.st_dev} {status.st_ino}"


def stamp(path: str) -> str:
    """Changes when the file does; a folder's changes with its list of names. Sorts by age."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    resolution = 20_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_000_000_000
    if abs(time.time_ns() - status.st_ctime_ns) < resolution:
        return UNSETTLED
    return f"{status.st_mtime_ns:020} {status.st_ctime_ns} {status.st_size}"


def is_note_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) and not name.startswith(".")


def survey(vault: Path) -> Survey:
    """Links are followed, but last, and never to a place already seen or to one that holds the vault."""
    found = Survey({}, {}, [])
    real = vault.resolve()
    seen = {identity(parent) for parent in real.parents if parent.exists()}
    waiting = deque([""])
    while waiting:
        folder = waiting.popleft()
        found.folders[folder] = stamp(f"{vault}/{folder}")
        try:
            if (place := identity(vault / folder)) in seen:
                continue
            seen.add(place)
            entries = list(os.scandir(vault / folder))
        except OSError:
            if not folder and vault.exists():
                raise
            found.unreadable.extend(filter(None, [folder]))
            continue
        for entry in entries:
            if entry.name.startswith("."):
                continue
            path = folder + entry.name
            if entry.is_symlink():
                target = Path(os.path.realpath(entry))
                if target.is_relative_to(real):
                    continue
                if os.path.isdir(target):
                    waiting.append(f"{path}/")
                elif is_note_name(entry.name) and is_note_name(target.name) and os.path.isfile(target):
                    found.notes[path] = stamp(entry.path)
            elif entry.is_dir():
                waiting.appendleft(f"{path}/")
            elif is_note_name(entry.name) and entry.is_file():
                found.notes[path] = stamp(entry.path)
    return found


def read(path: Path | str) -> bytes | None:
    """None if it is larger than a note may be."""
    with open(path, "rb") as file:
        return None if os.fstat(file.fileno()).st_size > LARGEST_NOTE else file.read()
