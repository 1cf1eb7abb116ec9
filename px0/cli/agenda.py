"""`agenda` and `ical`."""

from typing import Annotated

import typer

from px0.cli import changed, output
from px0.cli.output import Json
from px0.durations import spell
from px0.ops.access import opened

Ids = Annotated[list[str] | None, typer.Argument(metavar="ID", help="Only these workflows.")]
Days = Annotated[int, typer.Option(help="How far ahead to look.")]
Tag = Annotated[str | None, typer.Option(help="Only workflows with this tag.")]
Limit = Annotated[int, typer.Option(help="The most fires in all.")]
Each = Annotated[int, typer.Option(help="The most fires of one workflow.")]


def agenda(
    ids: Ids = None,
    days: Days = 7,
    tag: Tag = None,
    limit: Limit = 500,
    each: Each = 50,
    as_json: Json = False,
) -> None:
    """Show all coming fires on one timeline, marking those that a gate will stop."""
    from px0.ops import agenda

    with opened() as access:
        coming = agenda.agenda(access, days=days, workflows=ids or (), tag=tag, limit=limit, each=each)
    if as_json:
        output.print_json(coming)
        return
    rows = [
        (c.at, "", f"clocks in {c.zone} go {'forward' if c.shift > 0 else 'back'} {spell(abs(c.shift))}")
        for c in coming.clock_changes
    ]
    for fire in coming.fires:
        notes = [
            fire.skipped and f"skipped ({fire.skipped}): {fire.detail}",
            "clock change" * fire.clock_change,
        ]
        rows.append((fire.due_at, fire.workflow, "; ".join(filter(None, notes))))
    if rows:
        output.table(
            ("WHEN", "WORKFLOW", "NOTE"), ((output.local_time(at), *rest) for at, *rest in sorted(rows))
        )
    else:
        output.warn(f"Nothing fires by the clock before {output.local_time(coming.end)}.")
    changed.warn(coming.left_out)


def ical(
    ids: Ids = None,
    days: Days = 30,
    tag: Tag = None,
    limit: Limit = 2000,
    each: Each = 100,
    as_json: Json = False,
) -> None:
    """Print the coming fires as an iCalendar file."""
    from px0.ops.ical import calendar

    with opened() as access:
        file = calendar(access, days=days, workflows=ids or (), tag=tag, limit=limit, each=each)
    if as_json:
        output.print_json(file)
    else:
        output.write_bytes(file.ical.encode())
        changed.warn(file.left_out)
