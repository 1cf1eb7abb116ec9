"""Stopping a workflow's fires: for a few, for a while, or for good."""

import shutil
import time
from contextlib import suppress

import msgspec

from px0.errors import InvalidError, Px0Error, check_range
from px0.ops import saving
from px0.ops.access import Access
from px0.ops.saving import Saved
from px0.run.dispatch import mark_cancelled
from px0.state import cursors, runs, ticks
from px0.state.memory import remember
from px0.state.runs import Reason
from px0.workflow import catalog, folder, pausing, removed
from px0.yamlfile.kinds import listed
from px0.yamlfile.layers import Layers

MAX_SKIPS = 1_000_000


class Removed(msgspec.Struct):
    id: str
    files: list[str]
    kept_in: str
    """The folder that has the files now."""
    cancelled: list[str]
    """The runs that were waiting to start."""
    warnings: list[str]
    change: str | None = None
    """The id to give `changes revert`, which brings back its files."""


def pause(access: Access, workflow_id: str) -> Saved:
    """On this machine. A run that is going carries on."""
    return _switch(access, workflow_id, enabled=False)


def resume(access: Access, workflow_id: str) -> Saved:
    """Nothing is owed from while it was paused."""
    return _switch(access, workflow_id, enabled=True)


def _switch(access: Access, workflow_id: str, *, enabled: bool) -> Saved:
    path = folder.path_of(access.store, workflow_id)
    with (
        saving.in_turn(access.store),
        saving.recorded(access.store, "Resume" if enabled else "Pause", workflow_id),
    ):
        is_followed = saving.is_followed(access, workflow_id)
        if is_followed and not access.entry(workflow_id).enabled:
            # It may have been paused by hand, with no tick since to notice.
            saving.follow(access, workflow_id)
        layers = Layers(access.store, path)
        pausing.switch(layers, enabled)
        layers.save()
        # One that `add` made has a cursor before any tick, and is owed from its resumption too.
        if is_followed or (layers.changed and cursors.get(access.db, workflow_id)):
            saving.follow(access, workflow_id)
    entry = access.entry(workflow_id)
    warnings = list(map(str, entry.problems))
    if enabled and entry.is_usable and entry.workflow and not entry.enabled:
        hosts = ", ".join(listed(entry.workflow.when.hosts))
        warnings.append(
            f"it still does not fire here: when.hosts names {hosts}, not {access.config.host_name}"
        )
    return saving.saved(access, workflow_id, layers.changed, warnings)


def skip(access: Access, workflow_id: str, times: int = 1) -> Saved:
    """Have the next `times` fires recorded as skipped, in place of any earlier count; 0 takes that back."""
    check_range("the count", times, 0, MAX_SKIPS)
    workflow = access.entry(workflow_id).workflow
    if times and workflow and not workflow.is_triggered:
        raise InvalidError(f"{workflow_id} has no trigger, so there is no fire to skip")
    remember(access.db, workflow_id, skips_left=times, skips_from=time.time())
    return saving.saved(access, workflow_id, [])


def remove(access: Access, workflow_id: str) -> Removed:
    """Move its files to the state's `removed/`, and forget all of it but its runs."""
    store, db = access.store, access.db
    folder.path_of(store, workflow_id)
    with saving.in_turn(store), saving.recorded(store, "Remove", workflow_id) as made:
        # The override goes last: without it, a paused workflow could fire.
        names = sorted(folder.names_of(store.workflows, workflow_id), key=folder.is_override)
        kept_in = removed.new_folder(store)
        for name in names:
            shutil.move(store.workflows / name, kept_in / name)
        if (cursor := cursors.get(db, workflow_id)) and cursor.done:
            # Only the state knows that it has had its one run, and is about to forget.
            with suppress(Px0Error):
                pausing.set_enabled_at(store, kept_in / names[0], False)
        with db.transaction():
            waiting = runs.open_runs_of(db, workflow_id)
            held = [run for run in waiting if run.is_held]
            for run in held:
                mark_cancelled(db, run, Reason.REMOVED, "its workflow was removed", time.time())
        ticks.forget(db, workflow_id)
    access.refresh()
    warnings = [
        f"run {run.id} is still going; end it with `px0 runs cancel {run.id}`"
        for run in waiting
        if not run.is_held
    ] + [
        f"{entry.id} follows {workflow_id}, and no longer fires after it"
        for entry in catalog.select(db, "upstream = ? AND file IS NOT NULL", workflow_id)
    ]
    files = [f"workflows/{name}" for name in names]
    return Removed(workflow_id, files, str(kept_in), [run.id for run in held], warnings, made.change)
