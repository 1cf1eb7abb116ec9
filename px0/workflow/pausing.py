"""Pausing a workflow on this machine, through its `.local` file."""

from pathlib import Path

from px0.store import Store
from px0.workflow.folder import path_of
from px0.workflow.model import Workflow
from px0.yamlfile.document import Document
from px0.yamlfile.layers import Layers


def switch(layers: Layers, enabled: bool) -> None:
    """Resuming takes the override away, unless the workflow's own file disables it."""
    alone = Document(Workflow, layers.sources[:1]).value
    needs_no_override = enabled and (alone is None or alone.enabled)
    layers.local.change({"enabled": None if needs_no_override else enabled})


def set_enabled(store: Store, workflow_id: str, enabled: bool) -> None:
    set_enabled_at(store, path_of(store, workflow_id), enabled)


def set_enabled_at(store: Store, path: Path, enabled: bool) -> None:
    layers = Layers(store, path)
    switch(layers, enabled)
    layers.save()
