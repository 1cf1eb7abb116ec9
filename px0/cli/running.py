"""The commands that start and stop runs."""

import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import typer

from px0.cli import output
from px0.cli.arguments import RunId, WorkflowId
from px0.cli.output import Json
from px0.durations import spell
from px0.errors import Exit, RefusedError
from px0.ops import logs, runs
from px0.ops.access import Access, opened
from px0.ops.runs import RunRow
from px0.run.launch import Launcher
from px0.run.runfiles import Kept
from px0.state.runs import Status

Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only failures.")]
_EXITS = {Status.SUCCESS: Exit.DONE, Status.DEFERRED: Exit.NOT_RUN, Status.SKIPPED: Exit.NOT_RUN}


def run(
    workflow_id: WorkflowId,
    quiet: Quiet = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would run and what each gate says.")
    ] = False,
    scheduled: Annotated[
        bool,
        typer.Option("--scheduled", help="For an outside scheduler: obey pause and all gates, and alert."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Run a workflow now, and wait for it. Ctrl-C or SIGTERM cancels the run."""

    def start(access: Access, ready: Launcher) -> RunRow:
        from px0.ops import running

        return running.start(access, workflow_id, scheduled=scheduled, ready=ready)

    if dry_run:
        _rehearse(workflow_id, as_json)
    else:
        _see_through(start, quiet, as_json)


def rerun(reference: RunId, quiet: Quiet = False, as_json: Json = False) -> None:
    """Run again, with today's file and that run's due time and items."""
    from px0.ops import running

    _see_through(lambda access, ready: running.rerun(access, reference, ready=ready), quiet, as_json)


def cancel(reference: RunId, as_json: Json = False) -> None:
    """End a run and all its processes, or drop a held fire."""
    from px0.ops import running

    with opened() as access:
        row = running.cancel(access, reference)
    output.report(row, f"Run {row.id} of {row.workflow}: {row.status}.", as_json)


def _see_through(start: Callable[[Access, Launcher], RunRow], quiet: bool, as_json: bool) -> None:
    with opened() as access:
        # The supervisor's interpreter starts while this one loads the workflow, once the state is known sound.
        ready = Launcher(access.db.store, 1, echo=not (quiet or as_json))
        from px0.ops import running

        row = start(access, ready)
        if row.status is Status.PENDING and row.reason and not quiet:
            output.warn(f"Waiting ({row.reason}): {row.detail}. Ctrl-C gives up.")
        try:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            row = running.wait(access, row.id, ready=ready)
        except KeyboardInterrupt:
            with suppress(RefusedError):
                running.cancel(access, row.id)
            row = running.wait(access, row.id)
        exit_code = _EXITS.get(row.status, Exit.FAILED)
        if as_json:
            output.print_json(runs.show(access, row.id))
        elif not quiet or exit_code is Exit.FAILED:
            record = runs.find(access, row.id)
            if quiet:
                output.warn(logs.read(record, lines=50).decode(errors="replace").rstrip())
            elif not ready.is_used:
                output.write_bytes(logs.read(record, Kept.STDOUT))
            _conclude(access, row)
    raise typer.Exit(exit_code)


def _conclude(access: Access, row: RunRow) -> None:
    if row.status is Status.SUCCESS:
        ending = f"succeeded in {spell(row.duration_secs or 0)}" + (f": {row.summary}" if row.summary else "")
    elif row.status is Status.SKIPPED:
        ending = f"was skipped ({row.reason}): {row.detail}"
    else:
        ending = row.detail or row.status
    output.warn(f"{row.workflow} {ending} (run {row.id})")
    for delivery in runs.show(access, row.id).deliveries:
        if delivery.error:
            output.warn(f"Its {delivery.kind} failed: {delivery.error}")


def _rehearse(workflow_id: str, as_json: bool) -> None:
    from px0.ops.rehearsal import rehearse

    with opened() as access:
        rehearsal = rehearse(access, workflow_id)
    if as_json:
        output.print_json(rehearsal)
        return
    output.fields(
        [
            ("Action", rehearsal.action),
            ("Would run", rehearsal.would_run.rstrip()),
            ("In", rehearsal.workdir),
            ("Variables", "\n".join(f"{name}={value}" for name, value in rehearsal.env.items())),
            ("Timeout", spell(rehearsal.timeout_secs) if rehearsal.timeout_secs else "none"),
        ]
    )
    print()
    output.table(
        ("GATE", "SAYS", "BECAUSE"), ((gate.gate, gate.decision, gate.detail) for gate in rehearsal.gates)
    )
