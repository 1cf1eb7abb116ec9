"""`px0 import crontab`."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from px0.cli import output
from px0.cli.output import Json
from px0.errors import Exit
from px0.ops.access import opened
from px0.phrasing import counted

if TYPE_CHECKING:
    from px0.ops.crontab import Import


def import_crontab(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A crontab file, or - for stdin. Default: your own."),
    ] = None,
    system: Annotated[
        bool, typer.Option("--system", help="The lines name a user, as in /etc/crontab, the default FILE.")
    ] = False,
    take_over: Annotated[
        bool,
        typer.Option("--take-over", help="Back up the crontab, comment the lines out, enable the workflows."),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the workflows.")] = False,
    as_json: Json = False,
) -> None:
    """Make a workflow of each job in a crontab. They are disabled until --take-over, so nothing runs twice."""
    from px0.ops.crontab import Outcome, import_crontab

    with opened() as access:
        source = Path("/dev/stdin") if file == Path("-") else file
        seen = import_crontab(access, source, system=system, take_over=take_over, dry_run=dry_run)
    if as_json:
        output.print_json(seen)
    else:
        _print(seen)
    raise typer.Exit(
        Exit.INVALID if any(line.outcome is Outcome.INVALID for line in seen.lines) else Exit.DONE
    )


def _print(seen: "Import") -> None:
    carried = [line for line in seen.lines if line.workflow]
    for line in carried if seen.dry_run else ():
        if line.yaml:
            output.say(f"--- workflows/{line.workflow}.yaml\n{line.yaml}")
    if carried:
        rows = ((line.line, line.workflow, line.outcome, line.when, line.command) for line in carried)
        output.table(("LINE", "WORKFLOW", "IMPORT", "WHEN", "COMMAND"), rows)
        print()
    noted = defaultdict(list)
    for line in carried:
        for note in line.notes:
            noted[note].append(str(line.line))
    for note, numbers in noted.items():
        output.say(f"{seen.source}:{','.join(numbers)}: {note}")
    for line in seen.lines:
        if not line.workflow:
            output.say(f"{seen.source}:{line.line}: not imported: {line.notes[0]}")
    output.say("\n".join([*seen.done, _verdict(seen)]))


def _verdict(seen: "Import") -> str:
    new, taken = sum(bool(line.yaml) for line in seen.lines), sum(line.taken_over for line in seen.lines)
    count = counted(new, "new workflow")
    if seen.dry_run:
        return f"Would write {count}" + (f", and take {taken} over from cron." if taken else ".")
    if taken:
        idle = "" if seen.ticking else "\nNothing ticks, so they will not fire: run `px0 daemon install` now."
        return f"Wrote {count}, and took {taken} over from cron.{idle}"
    if any(line.workflow for line in seen.lines):
        return f"Wrote {count}. Cron still runs the jobs; run this again with --take-over to switch."
    return "There is no job to import."
