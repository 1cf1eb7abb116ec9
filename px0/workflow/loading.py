"""From a workflow's files to its model."""

from pathlib import Path

from px0.problems import Problem, ProblemsError
from px0.store import Store
from px0.workflow import folder, rules
from px0.workflow.model import Workflow
from px0.yamlfile.document import Document
from px0.yamlfile.sources import Sources, read_source


def parse(sources: Sources) -> Document[Workflow]:
    """Every problem that the files show by themselves."""
    document = Document(Workflow, sources)
    if document.value is not None:
        rules.apply(document, document.value)
    document.problems.sort(key=lambda problem: (problem.file, problem.line))
    return document


def sources_of(store: Store, directory: Path, names: list[str]) -> Sources:
    """The contents of one workflow's files, as `folder.group` names them. Raises ProblemsError."""
    prefix = "workflows" if directory is store.workflows else store.label(directory)
    sources = []
    for is_override in (False, True):
        twins = [name for name in names if folder.is_override(name) == is_override]
        if len(twins) > 1:
            raise ProblemsError([Problem(f"{prefix}/{twins[0]}", 1, "", f"has a twin, {twins[1]}; keep one")])
        if twins and (source := read_source(directory / twins[0], f"{prefix}/{twins[0]}")) is not None:
            sources.append((f"{prefix}/{twins[0]}", source))
        elif not is_override:
            break
    return sources


def load(store: Store, workflow_id: str) -> Workflow:
    """Straight from its files. Raises NotFoundError or ProblemsError."""
    sources = sources_of(store, store.workflows, folder.names_of(store.workflows, workflow_id))
    if not sources:
        raise folder.not_found(store, workflow_id)
    return parse(sources).valid()
