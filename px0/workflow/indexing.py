"""Turning a workflow's files into its row of the catalog."""

from collections.abc import Iterator, Mapping
from hashlib import blake2s
from typing import NamedTuple

import msgspec

from px0 import __version__
from px0.masking import Masker
from px0.problems import Problem, ProblemsError, errors_among
from px0.state.database import Database, assignments
from px0.workflow import loading, timing
from px0.workflow.model import Workflow
from px0.workflow.secrets import source_secrets, written_secrets
from px0.yamlfile.kinds import listed
from px0.yamlfile.sources import decode


class Reading(NamedTuple):
    workflow_id: str
    columns: dict[str, object] | None
    """None if the file is gone; empty if its content is what the catalog has."""


def is_for_host(workflow: Workflow, host: str) -> bool:
    hosts = [name.casefold() for name in listed(workflow.when.hosts)]
    return not hosts or host.casefold() in hosts


def read(db: Database, workflow_id: str, names: list[str], host: str) -> Reading:
    if not names:
        return Reading(workflow_id, None)
    try:
        sources = loading.sources_of(db.store, db.store.workflows, names)
    except ProblemsError as error:
        return Reading(
            workflow_id, {"file": error.problems[0].file, "version": "", "problems": _json(error.problems)}
        )
    if not sources:
        return Reading(workflow_id, None)
    version = blake2s(b"\0".join(source for _, source in sources), digest_size=6).hexdigest()
    columns: dict[str, object] = {
        "file": sources[0][0],
        "version": version,
        "reader": f"{__version__} {host}",
    }
    if db.row("SELECT file, version, reader FROM catalog WHERE id = ?", workflow_id) == tuple(
        columns.values()
    ):
        return Reading(workflow_id, {})
    try:
        document = loading.parse(sources)
    except Exception as error:  # even a fault of px0's own in reading one file must not stop the others
        fault = Problem(sources[0][0], 1, "", f"could not be read, by a fault in px0: {type(error).__name__}")
        return Reading(workflow_id, columns | {"problems": _json([fault])})
    workflow, errors = document.value, errors_among(document.problems)
    if errors or workflow is None:
        mask = Masker(secret for _, source in sources for secret in source_secrets(decode(source))).text
        shown = [msgspec.structs.replace(error, message=mask(error.message)) for error in errors]
        return Reading(workflow_id, columns | {"problems": _json(shown)})
    after = workflow.trigger.upstream
    return Reading(
        workflow_id,
        columns
        | {
            "problems": None,
            "enabled": workflow.enabled and is_for_host(workflow, host),
            "signature": timing.signature_of(workflow.trigger),
            "description": workflow.description
            and Masker(written_secrets(workflow)).text(workflow.description),
            "tags": _json(listed(workflow.tags)),
            "timing": timing.summary_of(workflow.trigger),
            "upstream": after and after.workflow,
            "next_fire": 0 if workflow.trigger.has_clock else None,
            "spec": _json(workflow),
            "source": decode(sources[0][1]),
        },
    )


def store(db: Database, reading: Reading, stamp: str, changed_at: float, now: float) -> None:
    workflow_id, columns = reading
    if columns is None:
        db.write("UPDATE catalog SET file = NULL, dirty = 1, absent_since = ? WHERE id = ?", now, workflow_id)
    elif not columns:
        db.write("UPDATE catalog SET stamp = ? WHERE id = ?", stamp, workflow_id)
    else:
        columns = columns | {"stamp": stamp, "changed_at": changed_at, "dirty": 1}
        db.write(
            f"INSERT INTO catalog (id, absent_since, {', '.join(columns)}) VALUES (?, ?{', ?' * len(columns)})"
            f" ON CONFLICT DO UPDATE SET absent_since = excluded.absent_since, {assignments(columns)}",
            *(workflow_id, now if columns["problems"] else None, *columns.values(), *columns.values()),
        )


def cycles_in(upstreams: Mapping[str, str]) -> Iterator[list[str]]:
    visited: set[str] = set()
    for start in upstreams:
        trail, current = [], start
        while current in upstreams and current not in visited:
            visited.add(current)
            trail.append(current)
            current = upstreams[current]
        if current in trail:
            yield trail[trail.index(current) :]


def describe_cycle(cycle: list[str], start: int) -> str:
    members = [cycle[(start + step) % len(cycle)] for step in range(min(len(cycle), 10) + 1)]
    return f"makes a cycle: {' after '.join(members)}; remove one of these triggers"


def mark_cycles(db: Database, now: float) -> None:
    upstreams = dict(
        db.rows(
            "SELECT id, upstream FROM catalog WHERE upstream IS NOT NULL AND file IS NOT NULL AND problems IS NULL"
        )
    )
    found = {}
    for cycle in cycles_in(upstreams):
        for index, workflow_id in enumerate(cycle):
            file, source = db.row("SELECT file, source FROM catalog WHERE id = ?", workflow_id)
            line = loading.parse([(file, source.encode())]).root.find("trigger.after").line
            found[workflow_id] = _json([Problem(file, line, "trigger.after", describe_cycle(cycle, index))])
    marked = dict(db.rows("SELECT id, cycle FROM catalog WHERE cycle IS NOT NULL"))
    for workflow_id in found.keys() | marked.keys():
        if found.get(workflow_id) != marked.get(workflow_id):
            db.write(
                "UPDATE catalog SET cycle = ?, dirty = 1, absent_since = ? WHERE id = ?",
                *(found.get(workflow_id), now, workflow_id),
            )


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
