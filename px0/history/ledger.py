"""What the newest change holds, and how each file looked then, so that an unchanged one is not read."""

import re
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import msgspec

from px0.errors import Px0Error
from px0.files import write_atomically
from px0.store import Store


class DamagedHistoryError(Px0Error):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"the history in {folder} is damaged; move that folder away to begin a new one")


class Version(NamedTuple):
    mode: int
    """As git has it: a file, an executable or a link."""
    blob: str


class Edit(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"


class FileChange(NamedTuple):
    path: str
    before: Version | None
    after: Version | None

    @property
    def edit(self) -> Edit:
        return Edit.ADDED if not self.before else Edit.CHANGED if self.after else Edit.REMOVED


class Ledger(msgspec.Struct):
    head: str | None = None
    files: dict[str, Version] = {}
    stamps: dict[str, int] = {}
    env_files: set[str] = set()
    """Each that an `env_file` has ever named: removing the workflow does not make it less secret."""


def folder_of(store: Store) -> Path:
    return store.state / "history"


def ref_in(folder: Path) -> Path:
    return folder / "refs" / "heads" / "main"


def head_of(folder: Path) -> str | None:
    try:
        head = ref_in(folder).read_bytes().strip()
    except FileNotFoundError:
        return None
    if not re.fullmatch(b"[0-9a-f]{40}", head):
        raise DamagedHistoryError(folder)
    return head.decode()


def read(store: Store) -> Ledger:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.msgpack.decode((store.state / "history.ledger").read_bytes(), type=Ledger)
    return Ledger()


def write(store: Store, ledger: Ledger) -> None:
    write_atomically(store.state / "history.ledger", msgspec.msgpack.encode(ledger))
