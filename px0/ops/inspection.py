"""One workflow in full, with its secrets masked."""

from collections.abc import Iterable
from typing import Any

import msgspec

from px0.masking import Masker
from px0.ops import workflows
from px0.ops.access import Access
from px0.ops.validation import validate
from px0.ops.workflows import WorkflowRow, WorkflowState
from px0.problems import Problem, ProblemsError
from px0.state.memory import recall
from px0.workflow import catalog, folder, loading, secrets, timing
from px0.yamlfile.sources import Sources, decode


class WorkflowDetail(WorkflowRow, kw_only=True):
    file: str
    version: str
    """A digest of its files. An edit can name it, to be refused if they have changed since."""
    schedule: str
    """In words."""
    next_fires: list[str]
    skips_left: int
    failures: int
    problems: list[Problem]
    definition: dict[str, Any] | None
    """The keys in force, after the override."""
    source: str
    local_source: str | None


def masker_of(access: Access, workflow_id: str, texts: Iterable[str] = ()) -> Masker:
    """For all that is shown of a workflow, even a broken or removed one, and of more `texts` of it."""
    entry = catalog.get(access.db, workflow_id)
    own = [decode(source) for _, source in _sources(access, workflow_id)]
    return secrets.masker_for(access.store, access.config, entry.workflow if entry else None, [*own, *texts])


def _sources(access: Access, workflow_id: str) -> Sources:
    store = access.store
    try:
        return loading.sources_of(store, store.workflows, folder.names_of(store.workflows, workflow_id))
    except ProblemsError:
        return []


def show(access: Access, workflow_id: str) -> WorkflowDetail:
    row, entry = workflows.row_of(access, workflow_id), access.entry(workflow_id)
    masker, memory = masker_of(access, workflow_id), recall(access.db, workflow_id)
    texts = [masker.text(decode(source)) for _, source in _sources(access, workflow_id)]
    workflow = entry.workflow if entry.is_usable else None
    return WorkflowDetail(
        **msgspec.structs.asdict(row),
        file=entry.file or "",
        version=entry.version,
        schedule=timing.in_words(workflow.trigger) if workflow else "",
        next_fires=workflows.next_fires(access, workflow_id) if row.state is WorkflowState.ACTIVE else [],
        skips_left=memory.skips_left,
        failures=memory.failures,
        problems=validate(access, [workflow_id]),
        definition=masker.data(msgspec.to_builtins(workflow)) if workflow else None,
        source=texts[0] if texts else "",
        local_source=texts[1] if len(texts) > 1 else None,
    )
