"""The tools that read and change workflows."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from px0.errors import UsageError
from px0.mcp.tool import MAX_ITEMS, Effect, Limit, Tool, WorkflowId
from px0.ops import authoring, controls, editing, inspection, validation, workflows
from px0.ops.access import Access
from px0.ops.workflows import WorkflowState
from px0.problems import Severity, errors_among
from px0.workflow.schema import json_schema

Source = Annotated[str, Meta(description="The YAML text of the file. See get_workflow_format.")]
Local = Annotated[
    bool,
    Meta(description="Aim at <id>.local.yaml, which is merged over the file and stays on this machine."),
]

EXAMPLE = """\
description: Back up my documents
trigger: {schedule: "30 2 * * *"}
run: restic backup ~/Documents
timeout: 2h
retry: {max_attempts: 3}
"""
_RULES = (
    "A workflow has exactly one action: run, handler, prompt, prompt_file, webhook, notify or heartbeat.",
    "With no trigger it runs only by hand. Quote cron expressions. Durations read 90s, 5m, 1h30m, 2d, 1w.",
    "`run` as a string goes to /bin/sh -c, and as a list is an argv. It is never a template.",
    "Prompts, notifications, webhook fields and output paths are Jinja templates over workflow, run_id, "
    "date, due_at, late, items, carry and env.",
    "Relative paths start at the store. Unknown keys are errors.",
    "Secrets belong in an env_file or in <id>.local.yaml.",
)


class GetWorkflowFormat(Tool):
    """Learn how a workflow file is written: an example, the rules, and the JSON Schema of every key."""

    name = "get_workflow_format"

    def call(self, access: Access) -> object:
        return {"example": EXAMPLE, "rules": _RULES, "schema": json_schema()}


class ListWorkflows(Tool):
    """List workflows by id, each with its state, its next fire and how its last run ended."""

    name = "list_workflows"

    search: Annotated[str | None, Meta(description="Text in the id, description or tags.")] = None
    tag: str | None = None
    state: WorkflowState | None = None
    limit: Limit = 50
    cursor: Annotated[str | None, Meta(description="The next_cursor of the previous page.")] = None

    def call(self, access: Access) -> object:
        rows = workflows.list_workflows(access, tag=self.tag, state=self.state, search=self.search)
        rest = [row for row in rows if row.id > (self.cursor or "")]
        page = rest[: self.limit]
        return {"workflows": page, "total": len(rows), "next_cursor": page[-1].id if rest != page else None}


class GetWorkflow(Tool):
    """Read a workflow: its YAML source, version, schedule in words, next fires and problems.

    Secrets show as ********.
    """

    name = "get_workflow"

    id: WorkflowId

    def call(self, access: Access) -> object:
        shown = msgspec.structs.asdict(inspection.show(access, self.id))
        # It would say what the sources say, and spell out every default besides.
        del shown["definition"]
        return shown | {"problems": shown["problems"][:MAX_ITEMS]}


class ValidateWorkflow(Tool):
    """Check a workflow, and save nothing. Each problem names its file, line, key and cause.

    With `source`: that text, as it would be if saved as `id`, with its next fires.
    With only `id`: the saved workflow. With neither: the whole store.
    """

    name = "validate_workflow"

    id: WorkflowId | None = None
    source: Source | None = None
    local: Local = False

    def call(self, access: Access) -> object:
        fires: dict[str, object] = {}
        if self.source is not None:
            workflow_id = self.id or authoring.free_name(access.store, "draft")
            preview = editing.preview(access, workflow_id, self.source, local=self.local)
            problems = preview.problems
            fires = {"schedule": preview.schedule, "next_fires": preview.next_fires}
        elif self.id is not None:
            # Not by `validate`, which would take any path for the id.
            problems = inspection.show(access, self.id).problems
        else:
            problems = validation.validate(access)
        errors_first = sorted(problems, key=lambda problem: problem.severity is not Severity.ERROR)
        return {
            "valid": not errors_among(problems),
            "problems": errors_first[:MAX_ITEMS],
            "total": len(problems),
            **fires,
        }


class CreateWorkflow(Tool):
    """Write workflows/<id>.yaml. From then on its action runs as the user whenever its trigger fires.

    An invalid file is not saved, and an existing one is never replaced. A short source:

        trigger: {schedule: "0 9 * * 1-5"}
        run: echo hello
    """

    name = "create_workflow"
    effect = Effect.EXECUTES

    id: WorkflowId
    source: Source

    def call(self, access: Access) -> object:
        return authoring.create(access, self.id, self.source)


class UpdateWorkflow(Tool):
    """Change a workflow, by `changes` and `schedule`, which keep its comments, or by a whole new `source`.

    An invalid result is not saved. Leave a ******** exactly as it was shown, and the secret behind it stays.
    """

    name = "update_workflow"
    effect = Effect.EXECUTES

    id: WorkflowId
    changes: Annotated[
        dict[str, Any] | None,
        Meta(description='Dotted keys to set, or with null to remove: {"retry.max_attempts": 3}.'),
    ] = None
    schedule: Annotated[
        str | None,
        Meta(description='Replaces its clock triggers: cron, "every 90m", "weekdays at 9am" or "manual".'),
    ] = None
    source: Source | None = None
    version: Annotated[
        str | None,
        Meta(description="From get_workflow; needed with source. Refused if the files have changed since."),
    ] = None
    local: Local = False

    def call(self, access: Access) -> object:
        if self.source is None:
            return editing.change_keys(
                access,
                self.id,
                self.changes or {},
                timing_text=self.schedule,
                local=self.local,
                expected_version=self.version,
            )
        if self.changes or self.schedule is not None:
            raise UsageError("give either source, or changes and schedule")
        if self.version is None:
            raise UsageError(
                "source needs the version that get_workflow gives, so that no edit made meanwhile is lost"
            )
        return editing.save_source(access, self.id, self.source, self.version, local=self.local)


class PauseWorkflow(Tool):
    """Stop a workflow firing on this machine, until resume_workflow. A run that is going carries on."""

    name = "pause_workflow"
    effect = Effect.SWITCHES

    id: WorkflowId

    def call(self, access: Access) -> object:
        return controls.pause(access, self.id)


class ResumeWorkflow(Tool):
    """Let a paused workflow fire again. The fires from while it was paused are not made up for."""

    name = "resume_workflow"
    effect = Effect.SWITCHES

    id: WorkflowId

    def call(self, access: Access) -> object:
        return controls.resume(access, self.id)


class SkipWorkflow(Tool):
    """Have a workflow's next fires recorded as skipped, not run."""

    name = "skip_workflow"
    effect = Effect.SWITCHES

    id: WorkflowId
    times: Annotated[int, Meta(ge=0, description="Replaces any earlier count; 0 takes it back.")] = 1

    def call(self, access: Access) -> object:
        return controls.skip(access, self.id, self.times)


class DeleteWorkflow(Tool):
    """Take a workflow out of the store and drop its waiting fires.

    The record of its runs stays, and its files move to the folder that the answer names.
    """

    name = "delete_workflow"
    effect = Effect.DESTROYS

    id: WorkflowId

    def call(self, access: Access) -> object:
        return controls.remove(access, self.id)


TOOLS = (
    *(GetWorkflowFormat, ListWorkflows, GetWorkflow, ValidateWorkflow, CreateWorkflow, UpdateWorkflow),
    *(PauseWorkflow, ResumeWorkflow, SkipWorkflow, DeleteWorkflow),
)
