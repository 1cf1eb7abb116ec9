"""The commands that scripts call."""

from typing import Annotated

import typer

from px0.cli import output
from px0.cli.output import Json
from px0.ops import signals
from px0.ops.access import opened


def summary(
    headline: Annotated[str, typer.Argument(help="One line, shown in `runs list`.")],
    body: Annotated[str, typer.Option(help="More, shown by `runs show`.")] = "",
    notes: Annotated[str, typer.Option(help="Details for whoever looks into the run.")] = "",
    attention: Annotated[
        bool, typer.Option("--attention", help="Show it in `status` until the next run.")
    ] = False,
    as_json: Json = False,
) -> None:
    """From inside a run: say what it did."""
    written = signals.write_summary(headline, body, notes, attention=attention)
    if as_json:
        output.print_json(written)


def wakeup(as_json: Json = False) -> None:
    """Fire the on_wakeup workflows; for a system's own wake hook."""
    with opened() as access:
        woken = signals.wakeup(access)
    text = f"Woke {', '.join(woken)}." if woken else "No workflow has an on_wakeup trigger."
    output.report({"workflows": woken}, text, as_json)
