"""`daemon install` and `daemon uninstall`."""

from typing import Annotated

import typer

from px0.cli import output
from px0.cli.output import Json
from px0.ops.access import opened


def install(
    fallback_cron: Annotated[
        bool, typer.Option("--fallback-cron", help="Use cron, even where launchd or systemd answers.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print what would be installed.")] = False,
    as_json: Json = False,
) -> None:
    """Keep px0 running across logouts and reboots, with launchd, systemd or cron."""
    from px0.ops.install import install

    with opened() as access:
        seen = install(access, fallback_cron=fallback_cron, dry_run=dry_run)
    if dry_run:
        lines = [f"With {seen.backend}, this would go into {seen.place}:\n", seen.definition]
        lines.append(f"Runs would get PATH={seen.path}")
    else:
        daemon = f"the daemon is running (pid {seen.pid}) and " if seen.pid else "px0 "
        ticked = f"{daemon}ticked on {output.local_time(seen.last_tick)}"
        lines = [*seen.done, f"Installed with {seen.backend} as {seen.service}: {ticked}."]
    output.report(seen, "\n".join([*lines, *(f"Note: {note}" for note in seen.notes)]), as_json)


def uninstall(
    edit_crontab: Annotated[
        bool, typer.Option("--edit-crontab", help="Also remove px0's block from your crontab.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Stop the daemon and remove its service. Workflows and history are kept."""
    from px0.ops.install import uninstall

    with opened() as access:
        seen = uninstall(access, edit_crontab=edit_crontab)
    output.report(seen, "\n".join(seen.done + seen.notes) or "px0 has no service for this store.", as_json)
