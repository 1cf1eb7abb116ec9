"""`px0 notify`."""

from typing import Annotated

import typer

from px0.cli import output
from px0.cli.output import Json
from px0.ops.access import opened
from px0.workflow.model import Loudness


def notify(
    title: Annotated[str | None, typer.Argument(help="What to say. Default: a test message.")] = None,
    body: Annotated[str, typer.Option(help="More, under the title.")] = "",
    channel: Annotated[
        str | None, typer.Option(help="`desktop`, or a name under `channels`. Default: where alerts go.")
    ] = None,
    target: Annotated[str | None, typer.Option(help="Fills `{target}` in the channel's URL.")] = None,
    workflow: Annotated[
        str | None, typer.Option(metavar="ID", help="Send it where this workflow's alerts go.")
    ] = None,
    loudness: Annotated[Loudness, typer.Option(help="How much it interrupts.")] = Loudness.QUIET,
    link: Annotated[str | None, typer.Option(help="A URL to show with it.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the way there, and send nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Send a notification; with no text, a test of where alerts go."""
    from px0.ops.notify import send

    with opened() as access:
        done = send(
            access,
            title,
            body,
            loudness=loudness,
            link=link,
            channel=channel,
            target=target,
            workflow_id=workflow,
            dry_run=dry_run,
        )
    where = f"{done.channel} ({done.target})" if done.target else done.channel
    output.report(done, f'{"Sent" if done.sent else "Would send"} "{done.title}" to {where}.', as_json)
