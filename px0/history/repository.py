"""The history as a bare git repository. Only dulwich's object store is used, so no git config or hook is."""

import json
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from dulwich.diff_tree import tree_changes
from dulwich.errors import ChecksumMismatch, FileFormatException
from dulwich.file import FileLocked
from dulwich.object_store import DiskObjectStore, commit_tree_changes, iter_tree_contents
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree
from dulwich.repo import parse_shared_repository

from px0.files import make_folder, write_atomically
from px0.history.ledger import DamagedHistoryError, FileChange, Version, head_of, ref_in

_PACK_FROM = 50
_PACK_BYTES = 8 << 20
_Kind = TypeVar("_Kind", bound=ShaFile)


class Change(NamedTuple):
    id: str
    at: float
    message: str
    tree: str
    parent: str | None
    edits: dict[str, str]
    """The `Edit` of each path."""


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._objects = DiskObjectStore(
            make_folder(folder / "objects" / "pack").parent,
            fsync_object_files=True,
            shared_perm=parse_shared_repository("0600"),
        )
        self._unwritten: dict[bytes, Blob] = {}
        self._unwritten_bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self._objects.close()
        if isinstance(error, FileLocked):
            # Writers take turns, so it was left by one that was killed, and would fail every later one.
            os.unlink(error.lockfilename)
        if isinstance(error, KeyError | FileFormatException | ChecksumMismatch | zlib.error):
            raise DamagedHistoryError(self.folder) from error

    def _get(self, kind: type[_Kind], object_id: str) -> _Kind:
        found = self._objects[ObjectID(object_id.encode())]
        if not isinstance(found, kind):
            raise DamagedHistoryError(self.folder)
        return found

    def add(self, content: bytes) -> str:
        blob = Blob.from_string(content)
        self._unwritten[blob.id] = blob
        self._unwritten_bytes += len(content)
        if self._unwritten_bytes > _PACK_BYTES:
            self._flush()
        return blob.id.decode()

    def _flush(self) -> None:
        if len(self._unwritten) >= _PACK_FROM:
            self._objects.add_objects([(blob, None) for blob in self._unwritten.values()])
        else:
            for blob in self._unwritten.values():
                self._objects.add_object(blob)
        self._unwritten, self._unwritten_bytes = {}, 0

    def commit(self, files: Sequence[FileChange], message: str) -> str:
        """Put these on top of the newest change."""
        self._flush()
        parent = head_of(self.folder)
        tree = self._get(Tree, self.change(parent).tree) if parent else Tree()
        # Removals go first and by themselves, as a file may have become a folder of the same name.
        if removed := [(os.fsencode(path), None, None) for path, _, version in files if not version]:
            tree = self._get(Tree, commit_tree_changes(self._objects, tree, removed).decode())
        written = [(os.fsencode(path), v.mode, ObjectID(v.blob.encode())) for path, _, v in files if v]
        commit = Commit()
        commit.tree = commit_tree_changes(self._objects, tree, written)
        commit.parents = [ObjectID(parent.encode())] if parent else []
        commit.author = commit.committer = b"px0 <px0@localhost>"
        commit.author_time = commit.commit_time = int(time.time())
        commit.author_timezone = commit.commit_timezone = 0
        # Kept in the message, as a list of changes would otherwise compare two whole trees for each.
        listing = {file.path: file.edit for file in files}
        commit.message = f"{message}\n\n{json.dumps(listing)}".encode(errors="replace")
        self._objects.add_object(commit)
        if not parent:
            write_atomically(self.folder / "HEAD", "ref: refs/heads/main\n")
        write_atomically(ref_in(self.folder), commit.id + b"\n")
        return commit.id.decode()

    def change(self, change_id: str) -> Change:
        commit = self._get(Commit, change_id)
        parent = commit.parents[0].decode() if commit.parents else None
        message, _, listing = commit.message.decode().rpartition("\n\n")
        return Change(
            change_id, commit.commit_time, message, commit.tree.decode(), parent, json.loads(listing)
        )

    def changes(self) -> Iterator[Change]:
        """Newest first."""
        change_id = head_of(self.folder)
        while change_id:
            yield (change := self.change(change_id))
            change_id = change.parent

    def files_at(self, change_id: str) -> dict[str, Version]:
        entries = iter_tree_contents(self._objects, ObjectID(self.change(change_id).tree.encode()))
        return {os.fsdecode(entry.path): Version(entry.mode, entry.sha.decode()) for entry in entries}

    def files_of(self, change: Change) -> list[FileChange]:
        old_tree = ObjectID(self.change(change.parent).tree.encode()) if change.parent else None
        files = []
        for found in tree_changes(
            self._objects, old_tree, ObjectID(change.tree.encode()), change_type_same=True
        ):
            before, after = (
                entry and Version(entry.mode, entry.sha.decode()) for entry in (found.old, found.new)
            )
            if entry := found.new or found.old:
                files.append(FileChange(os.fsdecode(entry.path), before, after))
        return files

    def content(self, version: Version | None) -> bytes:
        return self._get(Blob, version.blob).data if version else b""
