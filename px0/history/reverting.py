"""Undoing a change: its files go back to what they were before it."""

import os
from typing import NamedTuple

from px0.errors import RefusedError
from px0.files import make_folder, write_atomically
from px0.history import ledger, scope, snapshot
from px0.history.changes import ID_LENGTH, editing
from px0.history.ledger import Version
from px0.history.repository import Change, Repository
from px0.history.snapshot import BY_HAND, FIRST
from px0.store import Store
from px0.workflow.removed import bring_back_override


class Reverted(NamedTuple):
    change: str | None
    """The revert itself; None if the files were as before already."""
    paths: list[str]
    edited_since: list[str]
    """Files whose later edits went too. The history has them."""


def revert(store: Store, repository: Repository, change: Change) -> Reverted:
    name = change.id[:ID_LENGTH]
    if change.message == FIRST:
        raise RefusedError(
            f"{name} is where the history of its files begins, so there is nothing earlier to go back to"
        )
    files = repository.files_of(change)
    roots = scope.everything(store)
    # Notes of a brain that has been moved since are saved and put back like any others.
    roots += tuple(f.path for f in files if not f"{f.path}/".startswith(tuple(f"{root}/" for root in roots)))
    with editing(store):
        # Unlike in `recording`, a failure here stops the edit: it would overwrite what is not saved.
        passed_over = snapshot.take(store, roots, BY_HAND).passed_over
        saved = ledger.read(store)
        files = [f for f in files if f.path not in saved.env_files and saved.files.get(f.path) != f.before]
        removed = {file.path for file in files if not file.before}
        for file in files:
            _check(store, file.path, passed_over, removed)
        contents = {file.path: repository.content(file.before) for file in files}
        try:
            for file in sorted(files, key=lambda file: file.before is not None):
                _restore(store, file.path, file.before, contents[file.path])
        finally:
            made = snapshot.take(store, roots, f"Revert {name}: {change.message}")
    return Reverted(made.change, made.paths, [f.path for f in files if saved.files.get(f.path) != f.after])


def _check(store: Store, path: str, passed_over: list[str], removed: set[str]) -> None:
    if any(f"{path}/".startswith(f"{other}/") for other in passed_over):
        raise RefusedError(f"{path} is too large or unreadable, so it cannot be saved first; move it away")
    if not scope.is_reached_without_links(store, path) and not any(path.startswith(f"{r}/") for r in removed):
        raise RefusedError(f"{path} is behind a link now, and a revert never writes through one")


def _restore(store: Store, path: str, version: Version | None, content: bytes) -> None:
    place = store.home / path
    if version is None or version.mode == snapshot.LINK or place.is_symlink():
        place.unlink(missing_ok=True)
    elif place.is_dir():
        place.rmdir()
    if version is None:
        return
    make_folder(place.parent)
    if version.mode == snapshot.LINK:
        place.symlink_to(os.fsdecode(content))
        return
    bring_back_override(store, place, content)
    write_atomically(place, content)
    plain = place.stat().st_mode & 0o666
    place.chmod(plain | (plain & 0o444) >> 2 if version.mode == snapshot.EXECUTABLE else plain)
