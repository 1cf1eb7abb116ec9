"""What every change of a workflow's files has in common: the lock, the history, the cursor, the answer."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec

from px0 import doorbell
from px0.daemon.tracking import track
from px0.doorbell import Ring
from px0.history.changes import recording
from px0.locks import locked
from px0.masking import is_secret_name
from px0.ops import workflows
from px0.ops.access import Access
from px0.ops.validation import validate_sources
from px0.ops.workflows import WorkflowState
from px0.problems import ProblemsError, errors_among
from px0.state.memory import recall
from px0.store import Store
from px0.workflow import timing
from px0.workflow.model import Workflow
from px0.yamlfile.layers import Layers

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
def changing(store: Store, message: str) -> Iterator[None]:
    """Read, check and write the store's files inside this, so that two changes cannot undo each other."""
    with locked(store.locks / "authoring"), recording(store, message):
        yield
    doorbell.ring(store, Ring.FILES)


def checked(access: Access, workflow_id: str, layers: Layers) -> tuple[Workflow, list[str]]:
    """The workflow that the unsaved files would be, and their warnings. Raises ProblemsError."""
    workflow, problems = validate_sources(access, workflow_id, layers.sources)
    if workflow is None:
        raise ProblemsError(errors_among(problems))
    return workflow, [
        str(problem).replace(" warning:", "", 1) for problem in problems if not errors_among([problem])
    ]


def secret_keys(changes: Mapping[str, Any]) -> list[str]:
    """Variables and headers named like a secret, which belong in the override."""
    return [
        key
        for key in changes
        if (key.startswith("env.") or ".headers." in key) and is_secret_name(key.rpartition(".")[2])
    ]


def follow(access: Access, workflow_id: str, now: float | None = None) -> None:
    """Bring its cursor in step at once, rather than at the next tick, which may be far off."""
    entry, zone = access.entry(workflow_id), access.zone
    with access.db.transaction():
        track(access.db, entry, zone, now or time.time())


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
