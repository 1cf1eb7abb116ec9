"""The `daemon` commands, apart from installing."""

from collections.abc import Callable
from typing import Annotated

import typer

from px0.cli import output
from px0.cli.arguments import Follow
from px0.cli.output import Json
from px0.durations import spell
from px0.errors import Exit, UsageError
from px0.ops import daemon
from px0.ops.access import Access, opened
from px0.store import Store


def _change(operation: Callable[[Access], daemon.DaemonChange], as_json: bool) -> None:
    with opened() as access:
        change = operation(access)
    output.report(change, change.message + (f" (pid {change.pid})." if change.pid else "."), as_json)


def start(as_json: Json = False) -> None:
    """Start the daemon in the background, and return once it is ready."""
    _change(daemon.start, as_json)


def stop(as_json: Json = False) -> None:
    """Stop the daemon until it is started again, across reboots too. Runs under way carry on."""
    _change(daemon.stop, as_json)


def restart(as_json: Json = False) -> None:
    """Stop the daemon and start it again. Runs under way carry on."""
    _change(daemon.restart, as_json)


def status(as_json: Json = False) -> None:
    """Show whether the daemon is running, and each workflow's last and next fire."""
    with opened() as access:
        seen = daemon.status(access)
    if as_json:
        output.print_json(seen)
    else:
        output.fields(
            [
                ("Daemon", _presence(seen)),
                ("Version", seen.version),
                ("Service", _service(seen)),
                ("Last tick", output.local_and_relative(seen.last_tick) or "never"),
            ]
        )
        if seen.workflows:
            print()
            rows = (
                (row.id, output.local_time(row.last_fire), output.local_time(row.next_fire))
                for row in seen.workflows
            )
            output.table(("WORKFLOW", "LAST FIRE", "NEXT FIRE"), rows)
    raise typer.Exit(Exit.DONE if seen.running else Exit.NOT_FOUND)


def _presence(seen: daemon.DaemonStatus) -> str:
    if seen.pid:
        return f"running for {spell(seen.uptime_secs or 0)} (pid {seen.pid})"
    return "cron runs a tick each minute" if seen.running else "not running"


def _service(seen: daemon.DaemonStatus) -> str:
    if seen.backend is None:
        return "not installed; see `px0 daemon install`"
    if not seen.enabled:
        return f"{seen.backend}, stopped until `px0 daemon start`"
    return seen.backend if seen.running else f"{seen.backend}, but nothing ticks; see `px0 doctor`"


def serve(
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Print the log, even if not to a terminal.")
    ] = False,
) -> None:
    """Run the daemon in the foreground."""
    from px0.daemon import serve as process

    process.leave(process.serve(Store.locate(), echo=verbose))


def tick(
    wait: Annotated[
        bool, typer.Option("--wait", help="Return when what it started, and all that follows, has ended.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Make one pass of the loop, for an outside scheduler. It does nothing while a daemon serves the store."""
    from px0.daemon.once import tick_once

    events = tick_once(Store.locate(), wait=wait)
    if as_json:
        output.print_json({"ticked": events is not None, "events": [line.rstrip() for line in events or ()]})
    elif output.is_terminal():
        # Not into a pipe, where cron would mail it.
        output.say(
            "A daemon serves this store."
            if events is None
            else "".join(events).rstrip() or "Nothing was due."
        )


def logs(
    follow: Follow = False,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, help="How many of the last lines.")] = 200,
    as_json: Json = False,
) -> None:
    """Print the daemon's log."""
    if follow and as_json:
        raise UsageError("--follow never ends, so it cannot print one JSON value; leave one of the two out")
    with opened() as access:
        for part in daemon.read_log(access, lines, follow=follow):
            if as_json:
                output.print_json(part.decode(errors="replace").splitlines())
            else:
                output.write_bytes(part)
