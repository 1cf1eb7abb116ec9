"""Pausing a workflow on this machine, through its `.local` file."""

from px0.files import write_atomically
from px0.store import Store
from px0.workflow.folder import path_of
from px0.workflow.model import Workflow
from px0.yamlfile.document import Document, read_sources
from px0.yamlfile.editing import with_keys
from px0.yamlfile.sources import decode, local_of


def set_enabled(store: Store, workflow_id: str, enabled: bool) -> None:
    path = path_of(store, workflow_id)
    own, *override = read_sources(path, store.label(path))
    alone = Document(Workflow, [own]).value
    needs_no_override = enabled and (alone is None or alone.enabled)
    before = decode(override[0][1]) if override else ""
    after = with_keys(before, {"enabled": None if needs_no_override else enabled})
    if after.strip():
        write_atomically(local_of(path), after)
    else:
        local_of(path).unlink(missing_ok=True)
