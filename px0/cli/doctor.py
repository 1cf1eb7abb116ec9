"""`px0 doctor`."""

from typing import Annotated

import typer

from px0.cli import output
from px0.cli.output import Json
from px0.errors import Exit
from px0.ops.access import opened


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended, and check again.")] = False,
    as_json: Json = False,
) -> None:
    """Check the service, the state, permissions, the workflows' programs and the way to your alerts and desktop."""
    from px0.ops.doctor import diagnose
    from px0.ops.findings import Health

    with opened() as access:
        seen = diagnose(access, fix=fix)
    if as_json:
        output.print_json(seen)
    else:
        for check in seen.checks:
            status = output.paint(f"{check.status:9}", "green" if check.status is Health.FIXED else None)
            print(f"{status}{check.name:13}{output.printable(check.message)}")
            if check.remedy:
                print(" " * 22 + output.paint(check.remedy, "cyan"))
        if fixable := sum(check.fixable for check in seen.checks):
            print(f"\n`px0 doctor --fix` deals with {fixable} of these.")
    raise typer.Exit(Exit.DONE if seen.ok else Exit.FAILED)
