"""The `workflows` commands that only read."""

from typing import Annotated

import typer

from px0.cli import output
from px0.cli.arguments import WorkflowId
from px0.cli.output import Json
from px0.errors import Exit
from px0.ops import workflows
from px0.ops.access import opened
from px0.ops.workflows import WorkflowState
from px0.problems import errors_among


def list_workflows(
    tag: Annotated[str | None, typer.Option(help="Only those with this tag.")] = None,
    state: Annotated[WorkflowState | None, typer.Option(help="Only those in this state.")] = None,
    as_json: Json = False,
) -> None:
    """List workflows with their next fire and last result."""
    with opened() as access:
        rows = workflows.list_workflows(access, tag=tag, state=state)
    if as_json:
        output.print_json(rows)
    elif rows:
        output.table(
            ("ID", "STATE", "NEXT FIRE", "LAST", "TRIGGER"),
            (
                (row.id, row.state, output.local_time(row.next_fire), row.last_status, row.trigger)
                for row in rows
            ),
        )
    elif tag or state:
        output.warn("No workflow matches.")
    else:
        output.warn(
            f"No workflows yet. Write one in {access.store.workflows}, or try `px0 workflows add --help`."
        )


def show(workflow_id: WorkflowId, as_json: Json = False) -> None:
    """Show a workflow: its schedule in words, its next fires and its file, with secrets masked."""
    from px0.ops import inspection

    with opened() as access:
        detail = inspection.show(access, workflow_id)
    if as_json:
        output.print_json(detail)
        return
    output.fields(
        [
            ("Workflow", detail.id),
            ("About", detail.description),
            ("State", detail.state),
            ("Fires", detail.schedule),
            ("Next", "\n".join(map(output.local_and_relative, detail.next_fires[:3]))),
            ("Skipping", f"the next {detail.skips_left}" if detail.skips_left else None),
            (
                "Last",
                detail.last_status and f"{detail.last_status}, {output.local_and_relative(detail.last_fire)}",
            ),
            ("Problems", "\n".join(map(str, detail.problems))),
            ("File", f"{access.store.home / detail.file} (version {detail.version})"),
        ]
    )
    output.say("\n" + "\n".join(detail.source.splitlines()))
    if detail.local_source is not None:
        output.say(
            f"\n# {detail.id}.local.yaml, merged over it:\n" + "\n".join(detail.local_source.splitlines())
        )


def validate(
    files: Annotated[list[str] | None, typer.Argument(help="Files or ids. Default: the whole store.")] = None,
    as_json: Json = False,
) -> None:
    """Check workflows, and name every problem with its file, line and remedy."""
    from px0.ops import validation

    with opened() as access:
        problems = validation.validate(access, files or ())
    output.report({"problems": problems}, "\n".join(map(str, problems)) or "No problems found.", as_json)
    if errors_among(problems):
        raise typer.Exit(Exit.INVALID)


def next_fires(
    workflow_id: WorkflowId,
    after: Annotated[
        str | None, typer.Option("--from", metavar="ISO", help="Count from here, not from now.")
    ] = None,
    count: Annotated[int, typer.Option(help="How many to show.")] = 5,
    as_json: Json = False,
) -> None:
    """Show when a workflow's clock triggers fire next."""
    with opened() as access:
        fires = workflows.next_fires(access, workflow_id, after=after, count=count)
    if fires or as_json:
        output.report(fires, "\n".join(map(output.local_and_relative, fires)), as_json)
    else:
        output.warn(f"{workflow_id} has no coming fire by the clock.")
