"""The `nightly` commands, and `workflows unarchive`."""

from typing import TYPE_CHECKING, Annotated

import typer

from px0.cli import output as out
from px0.cli.arguments import WorkflowId
from px0.cli.output import Json
from px0.errors import Exit
from px0.ops.access import opened

if TYPE_CHECKING:
    from px0.ops.nightly import StepRow


def _print_step(step: "StepRow") -> None:
    print(f"{step.name:<14}{out.paint(step.status.ljust(9))}{out.printable(step.detail)}", flush=True)


def run(
    step: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Only checkpoint, ingest, reindex, retention, archive, backup or update_check; repeatable.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what retention and archive would do, and change nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run the housekeeping now."""
    from px0.ops import nightly

    with opened() as access:
        if nightly.is_going(access) and not dry_run:
            out.warn("Waiting for the housekeeping that is under way.")
        done = nightly.run(
            access, only=step or (), dry_run=dry_run, on_step=(lambda _: None) if as_json else _print_step
        )
    if as_json:
        out.print_json(done)
    if done.has_failed:
        raise typer.Exit(Exit.FAILED)


def report(as_json: Json = False) -> None:
    """Show how each step of the housekeeping last went."""
    from px0.ops import nightly

    with opened() as access:
        last = nightly.report(access)
    if as_json:
        out.print_json(last)
    elif last.steps:
        out.say(f"Last housekeeping: {out.local_and_relative(last.at)}")
        for step in last.steps:
            _print_step(step)
    else:
        out.say(
            "There has been no housekeeping yet. It starts on each day's first tick, or with `px0 nightly run`."
        )


def unarchive(workflow_id: WorkflowId, as_json: Json = False) -> None:
    """Bring a workflow back from workflows/archive/."""
    from px0.ops import nightly

    with opened() as access:
        back = nightly.unarchive(access, workflow_id)
    out.report(back, back.message, as_json)
