"""Every problem of workflow files: those that they show alone, and those that depend on the store."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from px0.actions import checks as action_checks
from px0.config import Config
from px0.errors import NotFoundError
from px0.ops.access import Access
from px0.phrasing import literal_variable, nearest
from px0.problems import Finding, Problem, ProblemsError, Severity
from px0.state import cursors
from px0.store import Store
from px0.tools import checks as tool_checks
from px0.triggers.timetable import Cursor
from px0.workflow import catalog, folder, indexing, loading, rules, secrets, timing
from px0.workflow.model import Workflow
from px0.yamlfile.document import Document
from px0.yamlfile.kinds import listed
from px0.yamlfile.sources import Sources, decode, read_sources

Check = Callable[[Store, Config, Workflow], Iterator[Finding]]


def _paths(store: Store, _config: Config, workflow: Workflow) -> Iterator[Finding]:
    if workflow.env_file and not store.resolve(workflow.env_file).exists():
        yield "env_file", f"{workflow.env_file} does not exist; runs fail until it does", Severity.WARNING
    if workflow.workdir != "." and not store.resolve(workflow.workdir).is_dir():
        remedy = literal_variable(workflow.workdir) or "; runs fail until it is"
        yield "workdir", f"{workflow.workdir} is not a folder{remedy}", Severity.WARNING


CHECKS: tuple[Check, ...] = (_paths, action_checks.findings, tool_checks.findings)


def validate(access: Access, targets: Sequence[str] = ()) -> list[Problem]:
    """Each target is a file or an id. With none: every workflow, the config, and files that are not loaded."""
    store, problems = access.store, []
    if targets:
        wanted = [_locate(store, target) for target in targets]
    else:
        wanted = [
            (store.workflows, name, folder.names_of(store.workflows, name)) for name in _suspects(access)
        ]
        problems += access.config_problems
        problems += [
            Problem(store.label(path), 1, "", why, Severity.WARNING) for path, why in folder.strays(store)
        ]
    documents = {}
    for directory, workflow_id, names in filter(lambda found: found[2], wanted):
        try:
            if folder.id_of(names[0]):
                sources = loading.sources_of(store, directory, names)
            else:
                sources = read_sources(directory / names[0], store.label(directory / names[0]))
        except ProblemsError as error:
            problems += error.problems
        else:
            documents[directory, workflow_id] = sources
    drafts = [Draft(access, workflow_id, sources) for (_, workflow_id), sources in documents.items()]
    return problems + _together(access, drafts)


def _suspects(access: Access) -> Iterator[str]:
    """The workflows with something to report, told from the catalog. Only their files need be parsed for lines."""
    access.refresh()
    entries = {entry.id: entry for entry in catalog.select(access.db, "file IS NOT NULL ORDER BY file")}
    for entry in entries.values():
        if (
            not entry.is_usable
            or not (workflow := entry.workflow)
            or any(rules.warnings(workflow))
            or any(_findings(access, entry.id, workflow))
            or (workflow.trigger.upstream and workflow.trigger.upstream.workflow not in entries)
        ):
            yield entry.id


def _findings(access: Access, workflow_id: str, workflow: Workflow) -> Iterator[Finding]:
    for check in CHECKS:
        yield from check(access.store, access.config, workflow)
    trigger = workflow.trigger
    has_years = any(len(schedule.split()) == 7 for schedule in listed(trigger.schedule))
    if trigger.has_clock and (trigger.at or trigger.until or trigger.rrule or has_years):
        row = cursors.get(access.db, workflow_id)
        since = row.since if row and row.signature == timing.signature_of(trigger) else time.time()
        if timing.timetable_of(workflow_id, trigger, access.zone, since).next_after(Cursor.at(since)) is None:
            key = (
                "until" if trigger.until else "at" if trigger.at else "rrule" if trigger.rrule else "schedule"
            )
            severity = Severity.ERROR if key == "schedule" else Severity.WARNING
            yield f"trigger.{key}", "leaves no time in the future, so it never fires", severity


def validate_sources(
    access: Access, workflow_id: str, sources: Sources
) -> tuple[Workflow | None, list[Problem]]:
    """For text that is not saved yet. The workflow is None if there is an error."""
    draft = Draft(access, workflow_id, sources)
    problems = _together(access, [draft])
    is_valid = all(problem.severity is Severity.WARNING for problem in problems)
    return draft.document.value if is_valid else None, problems


def _locate(store: Store, target: str) -> tuple[Path, str, list[str]]:
    if "/" not in target and (names := folder.names_of(store.workflows, target)):
        return store.workflows, target, names
    for path in (Path(os.path.abspath(target)), store.home / target, store.workflows / target):
        if os.path.lexists(path):
            workflow_id = folder.id_of(path.name) or path.stem
            names = folder.names_of(path.parent, workflow_id)
            return path.parent, workflow_id, names if path.name in names else [path.name]
    raise NotFoundError(f"{target} is neither a file nor a workflow's id")


class Draft:
    """One workflow's files, checked against the store."""

    def __init__(self, access: Access, workflow_id: str, sources: Sources) -> None:
        self.id, self.sources = workflow_id, sources
        self.document: Document[Workflow] = loading.parse(sources)
        if workflow := self.document.value:
            for finding in _findings(access, workflow_id, workflow):
                self.document.report(*finding)


def _together(access: Access, drafts: list[Draft]) -> list[Problem]:
    afters = {d.id: d.document.value.trigger.upstream for d in drafts if d.document.value}
    if any(afters.values()):
        access.refresh()
        known = dict(access.db.rows("SELECT id, upstream FROM catalog WHERE file IS NOT NULL"))
        known |= {workflow_id: after and after.workflow for workflow_id, after in afters.items()}
        cycles = {
            workflow_id: indexing.describe_cycle(cycle, index)
            for cycle in indexing.cycles_in({name: after for name, after in known.items() if after})
            for index, workflow_id in enumerate(cycle)
        }
        for draft in drafts:
            if draft.id in cycles:
                draft.document.report("trigger.after", cycles[draft.id])
            elif (after := afters.get(draft.id)) and after.workflow not in known:
                message = f'follows "{after.workflow}", which is no workflow' + nearest(
                    after.workflow, list(known)
                )
                draft.document.report("trigger.after", message, Severity.WARNING)
    return [problem for draft in drafts if draft.document.problems for problem in _masked(access, draft)]


def _masked(access: Access, draft: Draft) -> list[Problem]:
    texts = [decode(source) for _, source in draft.sources]
    masker = secrets.masker_for(access.store, access.config, draft.document.value, texts)
    problems = sorted(draft.document.problems, key=lambda problem: (problem.file, problem.line))
    return [msgspec.structs.replace(problem, message=masker.text(problem.message)) for problem in problems]
