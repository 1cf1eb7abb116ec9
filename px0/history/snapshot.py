"""Recording the store's files as they are now, if that differs from the newest change."""

import os
import re
import stat
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from px0 import journal
from px0.history import ledger, scope
from px0.history.ledger import DamagedHistoryError, FileChange, Ledger, Version
from px0.locks import locked
from px0.store import Store

if TYPE_CHECKING:
    from px0.history.repository import Repository

FILE, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000
BY_HAND = "Edited by hand"
FIRST = "The files as px0 first found them"
_SETTLED_AFTER = 2.0
"""A file can change again within its timestamps' resolution, so a younger stamp is not kept."""


class Recorded(NamedTuple):
    change: str | None
    """None if nothing had changed."""
    paths: list[str]
    passed_over: list[str]
    """Too large, or unreadable."""


def take(store: Store, roots: Sequence[str], message: str) -> Recorded:
    """Record what has changed at or under these paths. A history that cannot be added to begins anew."""
    with locked(store.locks / "history"):
        try:
            return _take(store, roots, message)
        except DamagedHistoryError:
            folder = ledger.folder_of(store)
            aside = folder.rename(f"{folder}.damaged-{os.urandom(4).hex()}")
            journal.record(store, "history", f"it was damaged, is set aside as {aside}, and begins anew")
            return _take(store, roots, message)


def _take(store: Store, roots: Sequence[str], message: str) -> Recorded:
    with ExitStack() as opened:
        return _Snapshot(store, opened).take(roots, message)


class _Snapshot:
    def __init__(self, store: Store, opened: ExitStack) -> None:
        self.store, self.opened, self.now = store, opened, time.time()
        self.ledger = ledger.read(store)
        self.is_ledger_stale = False
        self.passed_over: list[str] = []

    @cached_property
    def repository(self) -> "Repository":
        from px0.history.repository import Repository

        return self.opened.enter_context(Repository(ledger.folder_of(self.store)))

    def take(self, roots: Sequence[str], message: str) -> Recorded:
        head = ledger.head_of(ledger.folder_of(self.store))
        if head is None or head != self.ledger.head:
            files = self.repository.files_at(head) if head else {}
            self.ledger, self.is_ledger_stale = Ledger(head, files, {}, self.ledger.env_files), True
        if head is None:
            roots, message = list(dict.fromkeys([*scope.SETTINGS_AND_CODE, *roots])), FIRST
        elif message == BY_HAND and (unseen := [root for root in roots if self._is_unseen_brain(root)]):
            # Among hand edits they would count as added, and a revert of those would delete them.
            first, rest = self._record(unseen, FIRST), self._record(roots, message)
            return rest._replace(change=rest.change or first.change, paths=sorted(first.paths + rest.paths))
        return self._record(roots, message)

    def _is_unseen_brain(self, root: str) -> bool:
        return scope.is_brain(root) and not any(
            f"{path}/".startswith(f"{root}/") for path in self.ledger.files
        )

    def _record(self, roots: Sequence[str], message: str) -> Recorded:
        head, edits = self.ledger.head, self._edits(roots)
        changed = [FileChange(path, self.ledger.files.get(path), edits[path]) for path in sorted(edits)]
        change = self.repository.commit(changed, message) if edits or head is None else None
        if change or self.is_ledger_stale:
            merged = {path: version for path, version in (self.ledger.files | edits).items() if version}
            self.ledger.head, self.ledger.files = change or head, merged
            ledger.write(self.store, self.ledger)
        return Recorded(change, sorted(edits), sorted(set(self.passed_over)))

    def _edits(self, roots: Sequence[str]) -> dict[str, Version | None]:
        known, stale, present = self.ledger, {}, set()
        for path, file in scope.walk(self.store, roots):
            # The ledger holds names as UTF-8, which one with undecodable bytes is not.
            if file is None or re.search("[\ud800-\udfff]", path):
                self.passed_over.append(path)
                continue
            present.add(path)
            if known.stamps.get(path) != _stamp(file):
                stale[path] = file
        # Every workflow is looked at before anything is stored, as any of them may name an env file.
        sources = {
            path: self._read(path, file) for path, file in stale.items() if path.startswith("workflows/")
        }
        for source in filter(None, sources.values()):
            known.env_files.update(scope.env_files_named(self.store, source))
        edits: dict[str, Version | None] = {}
        for path, file in stale.items():
            if not scope.is_private(path) and path not in known.env_files:
                content = sources[path] if path in sources else self._read(path, file)
                if content is None:
                    continue
                if (version := Version(_mode(file), self.repository.add(content))) != known.files.get(path):
                    edits[path] = version
            known.stamps[path] = _stamp(file) if abs(self.now - file.st_ctime) >= _SETTLED_AFTER else 0
            self.is_ledger_stale = True
        looked_at, unseen = (tuple(f"{path}/" for path in paths) for paths in (roots, self.passed_over))
        for path in (known.files.keys() | known.stamps.keys()) - present:
            if f"{path}/".startswith(looked_at) and not f"{path}/".startswith(unseen):
                known.stamps.pop(path, None)
                edits[path] = None
        edits |= dict.fromkeys(known.env_files)
        return {path: version for path, version in edits.items() if version or path in known.files}

    def _read(self, path: str, file: os.stat_result) -> bytes | None:
        place = f"{self.store.home}/{path}"
        try:
            if stat.S_ISLNK(file.st_mode):
                return os.fsencode(os.readlink(place))
            with open(os.open(place, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as opened:
                return opened.read()
        except OSError:
            self.passed_over.append(path)
            return None


def _stamp(file: os.stat_result) -> int:
    return hash((file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns))


def _mode(file: os.stat_result) -> int:
    if stat.S_ISLNK(file.st_mode):
        return LINK
    return EXECUTABLE if file.st_mode & stat.S_IXUSR else FILE
