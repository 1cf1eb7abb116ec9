"""The step that moves completed workflows to workflows/archive/, and the way back."""

import os
from itertools import filterfalse
from pathlib import Path

from px0.durations import HOUR, MINUTE
from px0.errors import ConflictError, NotFoundError, Px0Error
from px0.files import make_folder
from px0.history.changes import recording
from px0.history.scope import files_of
from px0.nightly.step import Night, Outcome
from px0.phrasing import nearest, numbered, some_of
from px0.process import capture
from px0.state import cursors
from px0.state.database import Database
from px0.store import Store
from px0.workflow import catalog, folder, loading, pausing, timing

AFTER = 48 * HOUR
_COMPLETED = f"""
    SELECT id FROM cursors JOIN catalog ON id = cursors.workflow AND catalog.signature = cursors.signature
    LEFT JOIN memory ON id = memory.workflow
    WHERE completed_at < ? AND file IS NOT NULL AND NOT {catalog.INVALID}
    AND (json_extract(spec, '$.trigger.at') IS NULL OR succeeded_at >= since AND NOT failures)
    AND id NOT IN (SELECT workflow FROM runs WHERE open UNION ALL SELECT workflow FROM runs WHERE NOT followed)
    AND NOT EXISTS (SELECT 1 FROM deliveries WHERE workflow = catalog.id AND next_at IS NOT NULL)
    ORDER BY id
"""


def run(night: Night) -> Outcome:
    store = night.store
    catalog.refresh(night.db, night.config.host_name, night.now)
    completed = [workflow_id for (workflow_id,) in night.db.rows(_COMPLETED, night.now - AFTER)]
    tracked = _tracked_by_git(store.workflows) if completed else set()
    kept = [key for key in completed if _is_kept_elsewhere(store, key, tracked)]
    moving = sorted(set(completed) - set(kept))
    if moving and not night.is_dry_run:
        with recording(store, f"Archive {some_of(moving)}"):
            for workflow_id in moving:
                _move(workflow_id, store.workflows, make_folder(store.archive), _free_id(store, workflow_id))
        catalog.refresh_some(night.db, moving, night.config.host_name, night.now)
    detail = f"{'would archive' if night.is_dry_run else 'archived'} {some_of(moving) or 'nothing'}"
    return Outcome(detail + (f"; left in place, as links or tracked by git: {some_of(kept)}" if kept else ""))


def _tracked_by_git(workflows: Path) -> set[str]:
    """The names in the folder that a repository of the user's tracks. Only git reads every kind of index."""
    place = workflows.resolve()
    marks = (above / ".git" for above in (place, *place.parents))
    if not any(mark.is_file() or (mark / "HEAD").exists() for mark in marks):
        return set()
    answer = capture(["git", "ls-files", "-z"], timeout=MINUTE, cwd=place)
    if answer.failure:
        cause = answer.stderr.strip().partition("\n")[0] or answer.failure
        raise Px0Error(f"nothing was archived, as git cannot say what it tracks in {place}: {cause}")
    return set(os.fsdecode(answer.stdout).split("\0"))


def _is_kept_elsewhere(store: Store, workflow_id: str, tracked: set[str]) -> bool:
    """Moving it would show as a change in the user's repository, or break a relative link."""
    names = folder.names_of(store.workflows, workflow_id)
    return any(name in tracked or (store.workflows / name).is_symlink() for name in names)


def _free_id(store: Store, workflow_id: str) -> str:
    taken = set(map(folder.id_of, folder.names_in(store.archive)))
    return next(name for name in numbered(workflow_id) if name not in taken)


def _move(workflow_id: str, source: Path, target: Path, new_id: str) -> None:
    # In either direction, a tick must never find the file in workflows/ without its override.
    is_leaving = target.parent == source
    for name in sorted(folder.names_of(source, workflow_id), key=folder.is_override, reverse=not is_leaving):
        (source / name).rename(target / (new_id + name.removeprefix(workflow_id)))


def bring_back(db: Database, workflow_id: str, now: float) -> bool:
    """It stays completed, for another 48 hours. Returns whether it had to be paused so as not to fire again."""
    store = db.store
    names = folder.names_of(store.archive, workflow_id)
    if not names:
        archived = list(folder.group(folder.names_in(store.archive)))
        hint = nearest(workflow_id[:100], archived) or "; see `px0 workflows list --state archived`"
        raise NotFoundError(f'there is no archived workflow "{workflow_id}"{hint}')
    for name in folder.names_in(store.workflows):
        if folder.id_of(name) == workflow_id:
            raise ConflictError(f"workflows/{name} is in the way; rename or remove it first")
    paths = [*files_of("workflows", workflow_id), *files_of(store.label(store.archive), workflow_id)]
    with recording(store, f"Unarchive {workflow_id}", paths):
        if must_pause := _could_fire_again(db, workflow_id, names):
            pausing.set_enabled_at(store, store.archive / next(filterfalse(folder.is_override, names)), False)
        db.write("UPDATE cursors SET completed_at = ? WHERE workflow = ? AND completed_at", now, workflow_id)
        _move(workflow_id, store.archive, store.workflows, workflow_id)
    return must_pause


def _could_fire_again(db: Database, workflow_id: str, names: list[str]) -> bool:
    """Only the state knows that a `once` has had its run, and that may have been lost or be a namesake's."""
    try:
        workflow = loading.parse(loading.sources_of(db.store, db.store.archive, names)).valid()
    except Px0Error:
        return False
    row = cursors.get(db, workflow_id)
    is_known_over = row and row.completed_at and row.signature == timing.signature_of(workflow.trigger)
    return workflow.trigger.once and workflow.enabled and not is_known_over
