"""Listing, showing and reverting the changes in the history."""

import difflib
from collections.abc import Iterator
from itertools import islice

import msgspec

from px0.clock import iso
from px0.errors import NotFoundError, UsageError
from px0.history import ledger, reverting
from px0.history.changes import ID_LENGTH
from px0.history.ledger import Edit, FileChange
from px0.history.repository import Change, Repository
from px0.history.snapshot import EXECUTABLE
from px0.ops.access import Access
from px0.workflow import catalog, folder
from px0.workflow.secrets import masker_for
from px0.yamlfile.sources import decode


class FileRow(msgspec.Struct):
    path: str
    edit: Edit


class ChangeRow(msgspec.Struct):
    id: str
    at: str
    message: str
    files: list[FileRow]


class ChangeDetail(ChangeRow):
    diff: str


class Revert(msgspec.Struct):
    reverted: str
    id: str | None
    """The change that the revert made; None if there was nothing to put back."""
    files: list[str]
    edited_since: list[str]
    message: str


def _open(access: Access) -> Repository:
    return Repository(ledger.folder_of(access.store))


def _file_rows(change: Change) -> list[FileRow]:
    return [FileRow(path, Edit(edit)) for path, edit in change.edits.items()]


def _workflow_of(path: str) -> str | None:
    return folder.id_of(path.rpartition("/")[2]) if path.startswith("workflows/") else None


def list_changes(access: Access, *, workflow: str | None = None, limit: int = 50) -> list[ChangeRow]:
    """Newest first."""
    if limit < 1:
        raise UsageError(f"the limit is {limit}; it goes from 1 up")
    masker = masker_for(access.store, access.config)
    with _open(access) as repository:
        rows = (
            ChangeRow(change.id[:ID_LENGTH], iso(change.at), masker.text(change.message), _file_rows(change))
            for change in repository.changes()
            if change.edits and (workflow is None or workflow in map(_workflow_of, change.edits))
        )
        return list(islice(rows, min(limit, 1 << 30)))


def _find(repository: Repository, reference: str) -> Change:
    found = [
        change for change in repository.changes() if reference and change.id.startswith(reference.lower())
    ]
    if not found:
        raise NotFoundError(f'there is no change "{reference}"; see `px0 changes list`')
    if len(found) > 1:
        raise UsageError(f'"{reference}" is the start of {len(found)} changes; give more of the id')
    return found[0]


def show(access: Access, reference: str) -> ChangeDetail:
    env_files = ledger.read(access.store).env_files
    with _open(access) as repository:
        change = _find(repository, reference)
        files = repository.files_of(change)
        # What was recorded before an `env_file` named it is not shown.
        shown = [
            (f, repository.content(f.before), repository.content(f.after))
            for f in files
            if f.path not in env_files
        ]
    common = masker_for(access.store, access.config)
    parts = []
    for file, *contents in shown:
        texts = [decode(content) for content in contents]
        if any("\0" in text for text in texts):
            parts.append(f"{file.path} is not text")
            continue
        entry = catalog.get(access.db, _workflow_of(file.path) or "")
        masker = masker_for(access.store, access.config, entry.workflow if entry else None, texts)
        parts.append(masker.text("\n".join(_diff(file, *texts))))
    return ChangeDetail(
        change.id[:ID_LENGTH],
        iso(change.at),
        common.text(change.message),
        _file_rows(change),
        "\n".join(parts),
    )


def _diff(file: FileChange, before: str, after: str) -> Iterator[str]:
    names = (
        f"a/{file.path}" if file.before else "/dev/null",
        f"b/{file.path}" if file.after else "/dev/null",
    )
    yield from difflib.unified_diff(before.splitlines(), after.splitlines(), *names, lineterm="")
    if file.before and file.after and (file.before.mode == EXECUTABLE) != (file.after.mode == EXECUTABLE):
        yield f"{file.path} is {'now' if file.after.mode == EXECUTABLE else 'no longer'} executable"


def revert(access: Access, reference: str) -> Revert:
    """Put the change's files back as they were before it. Unrecorded edits are saved first."""
    with _open(access) as repository:
        change = _find(repository, reference)
        made, paths, edited_since = reverting.revert(access.store, repository, change)
    name, new_name = change.id[:ID_LENGTH], made and made[:ID_LENGTH]
    message = (
        f"Reverted {name} as {new_name}: {', '.join(paths)}." if made else f"All is as before {name} already."
    )
    if edited_since:
        message += f" Later edits to {', '.join(edited_since)} went too; `px0 changes revert {new_name}` undoes this."
    return Revert(name, new_name, paths, edited_since, message)
