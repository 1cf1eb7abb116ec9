"""Changing a workflow's files: as a whole text, or key by key."""

import time
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

import msgspec

from px0.clock import iso
from px0.errors import ConflictError, InvalidError, UsageError
from px0.files import write_private
from px0.masking import Masker
from px0.ops import authoring, saving
from px0.ops.access import Access
from px0.ops.inspection import masker_of
from px0.ops.saving import Saved
from px0.ops.unmasking import MaskError, unmask, unmask_value
from px0.ops.validation import validate_sources
from px0.phrasing import some_of
from px0.problems import Problem
from px0.state import cursors
from px0.triggers.timetable import Cursor
from px0.workflow import folder, removed, timing, writing
from px0.workflow.model import Action, Workflow
from px0.yamlfile.keys import shape_at
from px0.yamlfile.layers import Layer, Layers
from px0.yamlfile.sources import MAX_BYTES

_CLOCK_KEYS = ("schedule", "every", "at", "rrule")
_PREVIEWED_FIRES = 5


class Preview(msgspec.Struct):
    valid: bool
    problems: list[Problem]
    schedule: str = ""
    """In words."""
    next_fires: list[str] = msgspec.field(default_factory=list)


def save_source(
    access: Access,
    workflow_id: str,
    text: str,
    expected_version: str | None,
    *,
    local: bool = False,
    masked: bool = True,
) -> Saved:
    """Replace the text of its file, or with `local` of its override.

    `masked` says that the text was shown with its secrets masked; they are put back. Raises ProblemsError,
    MaskError, or ConflictError if the files are no longer at `expected_version`.
    """

    def change(layers: Layers) -> None:
        masker = masker_of(access, workflow_id) if masked else None
        _take_text(layers.local if local else layers.own, text, masker)

    return _edit(access, workflow_id, expected_version, change)


def raw_source(access: Access, workflow_id: str, *, local: bool = False) -> tuple[str, str]:
    """A file's text with its secrets, and the version: for the owner's own editor, and never to be served."""
    version = access.entry(workflow_id).version
    layers = Layers(access.store, folder.path_of(access.store, workflow_id))
    layer = layers.local if local else layers.own
    if not layer.is_whole:
        raise InvalidError(
            f"{layer.label} is over {MAX_BYTES // 1024} KiB or not UTF-8, so a copy of it would lose text;"
            f" open {layer.path} itself"
        )
    return layer.text, version


def preview(access: Access, workflow_id: str, text: str, *, local: bool = False) -> Preview:
    """What saving this text would give. The workflow need not exist yet."""
    store, now = access.store, time.time()
    exists = folder.names_of(store.workflows, workflow_id)
    layers = Layers(store, (folder.path_of if exists else folder.new_path)(store, workflow_id))
    layer = layers.local if local else layers.own
    try:
        _take_text(layer, text, masker_of(access, workflow_id))
    except MaskError as error:
        return Preview(False, [Problem(layer.label, error.line, "", error.cause)])
    workflow, problems = validate_sources(access, workflow_id, layers.sources)
    if workflow is None:
        return Preview(False, problems)
    row = cursors.get(access.db, workflow_id) if exists else None
    anchor = row.anchor if row and row.signature == timing.signature_of(workflow.trigger) else now
    fires = timing.timetable_of(workflow_id, workflow.trigger, access.zone, anchor).upcoming(Cursor.at(now))
    return Preview(
        True, problems, timing.in_words(workflow.trigger), [*map(iso, islice(fires, _PREVIEWED_FIRES))]
    )


def preview_timing(access: Access, text: str, timezone: str | None = None) -> Preview:
    """The fires that a new workflow with this timing would have. Raises InvalidError if it is unclear."""
    zone = authoring.zone_called(timezone) if timezone else access.zone
    trigger = {
        **authoring.clock_keys(text, time.time(), zone),
        **({"timezone": zone.key} if timezone else {}),
    }
    source = writing.to_yaml({"trigger": trigger or None, "run": "true"})
    return preview(access, authoring.free_name(access.store, "new"), source)


def change_keys(
    access: Access,
    workflow_id: str,
    changes: Mapping[str, Any],
    *,
    timing_text: str | None = None,
    local: bool = False,
    expected_version: str | None = None,
) -> Saved:
    """Set dotted keys, or remove those given None; all else in the files stays as typed.

    `timing_text` replaces every clock trigger, and a new action the old one. A key is set in the override
    if it is there already, if it is named like a secret, or with `local`.
    """
    if not changes and timing_text is None:
        raise UsageError("there is nothing to change; name a key or a timing")
    for key, value in changes.items():
        if value is not None:
            shape_at(Workflow, key)

    def change(layers: Layers) -> list[str]:
        masker = masker_of(access, workflow_id)
        wanted = {key: unmask_value(value, layers.value(key), masker, key) for key, value in changes.items()}
        for key, value in changes.items():
            if value is None and not (layers.own.find(key) or layers.local.find(key)):
                shape_at(Workflow, key)
        replaced = [action.value for action in Action] if any(wanted.get(a) for a in Action) else []
        if timing_text is not None:
            name = wanted.get("trigger.timezone", layers.value("trigger.timezone"))
            zone = authoring.zone_called(str(name)) if name else access.zone
            clock = authoring.clock_keys(timing_text, time.time(), zone)
            wanted |= {f"trigger.{key}": value for key, value in clock.items()}
            replaced += [f"trigger.{key}" for key in _CLOCK_KEYS]
            current = access.entry(workflow_id).workflow
            if not clock and current and not current.trigger.has_events:
                # A zone or a catch-up rule that is left by itself would be an error.
                replaced = [key for key in replaced if not key.startswith("trigger.")] + ["trigger"]
        wanted = dict.fromkeys(replaced) | wanted
        if local:
            layers.change_locally(wanted)
        else:
            new = {key: value for key, value in wanted.items() if value != layers.own.value(key)}
            layers.change(wanted, [key for key, value in new.items() if saving.is_private(key, value)])
        return sorted(layers.local.lost_keys - changes.keys())

    return _edit(access, workflow_id, expected_version, change)


def _take_text(layer: Layer, text: str, masker: Masker | None) -> None:
    if "\r\n" in layer.text and "\r" not in text:
        # A browser's text box hands back every line end as a bare line feed.
        text = text.replace("\n", "\r\n")
    layer.rewrite(unmask(text, layer.text, masker, layer.label) if masker else text)


def _edit(
    access: Access,
    workflow_id: str,
    expected_version: str | None,
    change: Callable[[Layers], list[str] | None],
) -> Saved:
    """`change` may return keys that left the override without being named, which may be a secret's only copy."""
    path = folder.path_of(access.store, workflow_id)
    with saving.in_turn(access.store), saving.recorded(access.store, "Edit", workflow_id):
        version = access.entry(workflow_id).version
        layers = Layers(access.store, path)
        conflict = ConflictError(
            f"{workflow_id} has changed since it was read; load it again, and redo the edit"
        )
        if expected_version not in (None, version):
            raise conflict
        lost = change(layers)
        _, warnings = saving.checked(access, workflow_id, layers)
        if access.entry(workflow_id).version != version:
            raise conflict
        if lost:
            copy = removed.new_folder(access.store) / layers.local.path.name
            write_private(copy, layers.local.saved or b"")
            warnings.append(
                f"{layers.local.label} no longer has {some_of(lost)}; the old file is kept as {copy}"
            )
        layers.save()
        if saving.is_followed(access, workflow_id):
            saving.follow(access, workflow_id)
    if layers.local.is_changed and not layers.own.is_changed:
        warnings.append(f"the change is in {layers.local.label}, so it holds on this machine only")
    return saving.saved(access, workflow_id, layers.changed, warnings)
