"""Reading, writing and controlling workflows."""

import re
from typing import Annotated, Any

import msgspec
from litestar import delete, get, patch, post, put
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter

from px0.ops import (
    authoring,
    controls,
    drafting,
    editing,
    inspection,
    nightly,
    rehearsal,
    running,
    validation,
    workflows,
)
from px0.ops.access import Access
from px0.ops.runs import RunRow
from px0.ops.saving import Saved
from px0.ops.workflows import WorkflowRow
from px0.problems import Problem
from px0.web.api.endpoint import Limit, Most, Offset, Tag, Wait, endpoint
from px0.web.api.overview import StateFilter
from px0.web.api.paging import page_of
from px0.workflow.schema import json_schema


class Text(msgspec.Struct, forbid_unknown_fields=True):
    text: str
    local: bool = False
    """It is the text of the override, `<id>.local.yaml`."""


class Source(Text):
    version: str | None = None
    """The version that was read; null for a workflow that is to be new."""


class KeyChanges(msgspec.Struct, forbid_unknown_fields=True):
    changes: dict[str, Any] = msgspec.field(default_factory=dict)
    """By dotted key; null removes one."""
    schedule: str | None = None
    local: bool = False
    version: str | None = None


class Reminder(msgspec.Struct, forbid_unknown_fields=True):
    text: str
    at: str | None = None
    delay: str | None = msgspec.field(default=None, name="in")
    name: str | None = None
    channel: str | None = None
    target: str | None = None


class Wish(msgspec.Struct, forbid_unknown_fields=True):
    sentence: str
    name: str | None = None
    agent: str | None = None


class Problems(msgspec.Struct):
    problems: list[Problem]


@endpoint(get, "/workflows")
def list_workflows(
    access: Access,
    tag: Tag = None,
    only: StateFilter = None,
    search: FromQuery[str | None] = None,
    limit: Most = None,
    offset: Offset = 0,
) -> list[WorkflowRow]:
    """Sorted by id. `search` looks in ids, descriptions and tags."""
    return page_of(workflows.list_workflows(access, tag=tag, state=only, search=search), limit, offset)


@endpoint(post, "/workflows", 201)
def add_workflow(access: Access, data: JSONBody[authoring.NewWorkflow]) -> Saved:
    """From a schedule and exactly one action."""
    return authoring.add(access, data)


@endpoint(get, "/workflows/{id:str}")
def show_workflow(access: Access, id: FromPath[str]) -> inspection.WorkflowDetail:
    """With its text and version, and its secrets masked."""
    return inspection.show(access, id)


@endpoint(put, "/workflows/{id:str}")
def save_workflow(access: Access, id: FromPath[str], data: JSONBody[Source]) -> Saved:
    """Replace the text of the `version` that was read, or with no version, create it. Masks are put back."""
    if data.version is None and not data.local:
        return authoring.create(access, id, data.text)
    return editing.save_source(access, id, data.text, data.version or "", local=data.local)


@endpoint(patch, "/workflows/{id:str}")
def change_workflow(access: Access, id: FromPath[str], data: JSONBody[KeyChanges]) -> Saved:
    """Set or remove keys; all else in its files stays as typed."""
    return editing.change_keys(
        access, id, data.changes, timing_text=data.schedule, local=data.local, expected_version=data.version
    )


@endpoint(delete, "/workflows/{id:str}")
def remove_workflow(access: Access, id: FromPath[str]) -> controls.Removed:
    """Its files are moved to the state; its runs stay."""
    return controls.remove(access, id)


@endpoint(post, "/workflows/{id:str}/validate")
def validate_text(access: Access, id: FromPath[str], data: JSONBody[Text]) -> editing.Preview:
    """The problems and next fires that saving this text would give. The workflow need not exist."""
    return editing.preview(access, id, data.text, local=data.local)


@endpoint(get, "/workflows/{id:str}/next")
def list_next_fires(
    access: Access,
    id: FromPath[str],
    after: Annotated[str | None, QueryParameter(name="from")] = None,
    count: Limit = 5,
) -> list[str]:
    """Strictly after `from`, an ISO time."""
    # In a query, the + of an offset that was pasted in arrives as a space.
    after = after and re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", after)
    return workflows.next_fires(access, id, after=after, count=count)


@endpoint(post, "/workflows/{id:str}/run", 202)
def run_workflow(
    access: Access, id: FromPath[str], scheduled: FromQuery[bool] = False, wait: Wait = 0
) -> RunRow:
    """Start a manual run. With `scheduled` it obeys pause and all gates."""
    run = running.start(access, id, scheduled=scheduled)
    return running.wait(access, run.id, timeout=wait) if wait else run


@endpoint(post, "/workflows/{id:str}/dry-run")
def rehearse_workflow(access: Access, id: FromPath[str]) -> rehearsal.Rehearsal:
    """What it would run, and what each gate says now. Only `when.check` is run."""
    return rehearsal.rehearse(access, id)


@endpoint(post, "/workflows/{id:str}/pause")
def pause_workflow(access: Access, id: FromPath[str]) -> Saved:
    """On this machine."""
    return controls.pause(access, id)


@endpoint(post, "/workflows/{id:str}/resume")
def resume_workflow(access: Access, id: FromPath[str]) -> Saved:
    """Nothing is owed from while it was paused."""
    return controls.resume(access, id)


@endpoint(post, "/workflows/{id:str}/skip")
def skip_fires(access: Access, id: FromPath[str], times: FromQuery[int] = 1) -> Saved:
    """Skip its next fires; 0 takes that back."""
    return controls.skip(access, id, times)


@endpoint(post, "/workflows/{id:str}/unarchive")
def unarchive_workflow(access: Access, id: FromPath[str]) -> nightly.Unarchived:
    """Bring it back from workflows/archive/."""
    return nightly.unarchive(access, id)


@endpoint(get, "/problems")
def validate_store(access: Access) -> Problems:
    """Of every workflow and the settings."""
    return Problems(validation.validate(access))


@endpoint(get, "/timing")
def preview_timing(
    access: Access, text: FromQuery[str], timezone: FromQuery[str | None] = None
) -> editing.Preview:
    """What a timing means, in words and as its next fires."""
    return editing.preview_timing(access, text, timezone)


@get("/schema", sync_to_thread=True)
def show_schema() -> dict[str, Any]:
    """The JSON Schema of a workflow file."""
    return json_schema()


@endpoint(post, "/reminders", 201)
def add_reminder(access: Access, data: JSONBody[Reminder]) -> Saved:
    """A notification `at` a time, or `in` a while."""
    return authoring.remind(access, **msgspec.structs.asdict(data))


@endpoint(post, "/drafts")
def draft_workflow(access: Access, data: JSONBody[Wish]) -> drafting.Draft:
    """Have an agent write a workflow from a sentence. Nothing is saved."""
    return drafting.draft(access, data.sentence, name=data.name, agent=data.agent)
