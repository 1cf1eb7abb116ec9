"""The `update` command."""

from typing import Annotated

import typer

from px0.cli import output as out
from px0.cli.output import Json
from px0.ops.access import opened


def update(
    check: Annotated[
        bool, typer.Option("--check", help="Only say whether there is a newer version.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Install the newest px0 from where this copy came from, and restart the daemon."""
    from px0.ops.update import update as install

    with opened() as access:
        done = install(access, check_only=check)
    out.report(done, done.message, as_json)
