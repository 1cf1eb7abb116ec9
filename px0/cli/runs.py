"""The `runs` commands that only read."""

from typing import Annotated

import typer

from px0.cli import output as out
from px0.cli.arguments import Follow, RunId
from px0.cli.output import Json
from px0.ops import logs, runs
from px0.ops.access import opened
from px0.ops.runs import RunRow
from px0.ops.wording import oddities, took
from px0.run.runfiles import Kept
from px0.state.runs import Run


def list_runs(
    workflow: Annotated[str | None, typer.Option(metavar="ID", help="Only this workflow's.")] = None,
    failed: Annotated[
        bool, typer.Option("--failed", help="Only failed, timed-out and interrupted runs.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Only this recent, such as 7d.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(help="How many to show. Default: 50, and 1,000 in JSON.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List runs, newest first."""
    with opened() as access:
        most = limit if limit is not None else 1000 if as_json else 50
        rows, has_more = runs.runs_page(
            access, workflow=workflow, failed=failed, since=since, limit=most, before=None
        )
    if as_json:
        out.print_json(rows)
    elif rows:
        out.table(
            ("RUN", "WORKFLOW", "STATUS", "DUE", "TOOK", "NOTE"),
            (
                (row.id, row.workflow, row.status, out.local_time(row.due_at), took(row), _note(row))
                for row in rows
            ),
        )
    else:
        out.warn("No runs.")
    if has_more and limit is None:
        out.warn(f"These are the newest {most:,}; for more, use --limit.")


def _note(row: RunRow) -> str:
    return ", ".join(filter(None, [*oddities(row), row.summary or row.detail]))


def show(reference: RunId, as_json: Json = False) -> None:
    """Show a run's record."""
    with opened() as access:
        run = runs.show(access, reference)
    if as_json:
        out.print_json(run)
        return
    attempts = [
        f"{a.number}. {out.local_time(a.started_at)} {a.detail or a.status}" for a in run.attempt_history
    ]
    deliveries = [f"{d.kind}: {d.error or ('pending' if d.next_try else 'done')}" for d in run.deliveries]
    out.fields(
        [
            ("Run", run.id),
            ("Workflow", run.workflow + (f" (version {run.version})" if run.version else "")),
            ("Trigger", run.trigger + (", late" if run.late else "")),
            ("Status", run.status),
            ("Reason", run.reason),
            ("Detail", run.detail),
            ("Due", out.local_time(run.due_at)),
            ("Started", out.local_time(run.started_at)),
            ("Ended", out.local_time(run.ended_at)),
            ("Took", took(run)),
            ("Missed", run.missed or None),
            ("Items", run.items or None),
            ("Exit code", run.exit_code),
            ("Attempts", "\n".join(attempts) if run.attempts > 1 else None),
            ("Summary", "\n".join(filter(None, (run.summary, run.summary_body)))),
            ("Notes", run.summary_notes),
            ("Cost", None if run.cost_usd is None else f"${run.cost_usd:.4f}"),
            ("Denied", ", ".join(run.denied_tools)),
            ("Followed by", "\n".join(deliveries)),
            ("Log", run.log_file),
            ("Output", run.output_file),
            ("Prompt", run.prompt),
        ]
    )


def print_logs(
    reference: RunId,
    follow: Follow = False,
    lines: Annotated[int | None, typer.Option("--lines", "-n", min=0, help="Only the last lines.")] = None,
    as_json: Json = False,
) -> None:
    """Print what a run wrote to stdout and stderr, over all its attempts."""
    with opened() as access:
        run = runs.find_started(access, reference)
        parts = logs.follow(access, run.id, lines) if follow else iter([logs.read(run, lines=lines)])
        if follow and not as_json:
            for part in parts:
                out.write_bytes(part)
        else:
            _print(run, "log", b"".join(parts), as_json)


def output(reference: RunId, as_json: Json = False) -> None:
    """Print what a run's last attempt wrote to stdout."""
    with opened() as access:
        run = runs.find_started(access, reference)
    _print(run, "output", logs.read(run, Kept.STDOUT), as_json)


def _print(run: Run, name: str, content: bytes, as_json: bool) -> None:
    if as_json:
        out.print_json({"id": run.id, name: content.decode(errors="replace")})
    elif content:
        out.write_bytes(content)
    else:
        cause = "it printed nothing, or retention has removed it" if run.attempts else "it has not started"
        out.warn(f"Run {run.id} has no {name}: {cause}.")


def why(reference: RunId, as_json: Json = False) -> None:
    """Tell why a run fired when it did, or was skipped, and how it ended."""
    from px0.ops.why import why as explain

    with opened() as access:
        story = explain(access, reference)
    parts = ["\n".join(story.sentences)]
    if story.last_errors:
        parts.append("Its last lines of error:\n" + "\n".join(f"  {line}" for line in story.last_errors))
    if story.changes_since_success:
        parts.append(f"What changed since its last success:\n{story.changes_since_success}")
    out.report(story, "\n\n".join(parts), as_json)
