"""What every change of a workflow's files has in common: the lock, the history, the cursor, the answer."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import msgspec

from px0 import doorbell
from px0.daemon.tracking import track
from px0.doorbell import Ring
from px0.history.changes import Recording, recording
from px0.history.scope import files_of
from px0.locks import locked
from px0.masking import Masker, is_secret_name
from px0.ops import workflows
from px0.ops.access import Access
from px0.ops.validation import validate_sources
from px0.ops.workflows import WorkflowState
from px0.problems import ProblemsError, errors_among
from px0.state import cursors, ticks
from px0.state.memory import recall
from px0.store import Store
from px0.workflow import secrets, timing
from px0.workflow.model import Workflow
from px0.workflow.templates import is_template
from px0.yamlfile.layers import Layers
from px0.yamlfile.sources import decode

SHOWN_FIRES = 3


class Saved(msgspec.Struct, kw_only=True):
    """A workflow as it is after a change."""

    id: str
    file: str
    version: str
    state: WorkflowState
    schedule: str
    """In words."""
    next_fires: list[str]
    skips_left: int
    changed: list[str]
    """The files that were written; none if they said so already."""
    warnings: list[str]


@contextmanager
def in_turn(store: Store) -> Iterator[None]:
    """Read, check and write the store's files inside this, so that two changes cannot undo each other."""
    with locked(store.locks / "authoring"):
        yield
    doorbell.ring(store, Ring.FILES)


def recorded(store: Store, verb: str, workflow_id: str) -> AbstractContextManager[Recording]:
    return recording(store, f"{verb} {workflow_id}", files_of("workflows", workflow_id))


def checked(access: Access, workflow_id: str, layers: Layers) -> tuple[Workflow, list[str]]:
    """The workflow that the unsaved files would be, and their warnings. Raises ProblemsError."""
    workflow, problems = validate_sources(access, workflow_id, layers.sources)
    if workflow is None:
        raise ProblemsError(errors_among(problems))
    warnings = [str(problem).replace(" warning:", "", 1) for problem in problems]
    own, before = layers.own, decode(layers.own.saved or b"")
    if any(
        one in own.text and one not in before for one in Masker(secrets.written_secrets(workflow)).secrets
    ):
        warnings.append(
            f"{own.label} seems to hold a secret; if you share the store, move it to {layers.local.label}"
        )
    return workflow, warnings


def is_private(key: str, value: Any) -> bool:
    """A variable or header named like a secret belongs in the override; a template only refers to one."""
    if key.startswith("env."):
        return bool(secrets.variable_secrets(Workflow(), {key: str(value)}))
    return (
        ".headers." in key and not is_template(str(value)) and is_secret_name(key.rpartition(".headers.")[2])
    )


def follow(access: Access, workflow_id: str, now: float | None = None) -> None:
    """Bring its cursor in step at once, rather than at the next tick, which may be far off."""
    entry, zone = access.entry(workflow_id), access.zone
    with access.db.transaction():
        track(access.db, entry, zone, now or time.time())


def is_followed(access: Access, workflow_id: str) -> bool:
    """Before a store's first tick, and after `daemon uninstall`, no change may make a workflow start owing."""
    row = cursors.get(access.db, workflow_id)
    return ticks.last_tick(access.db) is not None or bool(row and row.active)


def saved(access: Access, workflow_id: str, changed: Sequence[str], warnings: Sequence[str] = ()) -> Saved:
    row, entry = workflows.row_of(access, workflow_id), access.entry(workflow_id)
    workflow = entry.workflow if entry.is_usable else None
    is_active = row.state is WorkflowState.ACTIVE
    return Saved(
        id=workflow_id,
        file=entry.file or "",
        version=entry.version,
        state=row.state,
        schedule=timing.in_words(workflow.trigger) if workflow else "",
        next_fires=workflows.next_fires(access, workflow_id, count=SHOWN_FIRES) if is_active else [],
        skips_left=recall(access.db, workflow_id).skips_left,
        changed=list(changed),
        warnings=list(warnings),
    )
