"""`px0 status`."""

from px0.cli import output
from px0.cli.output import Json
from px0.ops.access import opened
from px0.ops.status import Notice, overview
from px0.phrasing import counted

_MOST_SHOWN = 12


def status(as_json: Json = False) -> None:
    """Answer "is anything wrong?" on one screen, with the command that mends each problem."""
    with opened() as access:
        seen = overview(access)
    if as_json:
        output.print_json(seen)
        return
    verdict = "All is well." if seen.ok else f"{counted(len(seen.problems), 'problem')}:"
    print(output.paint(verdict, "green" if seen.ok else "red", bold=True))
    _print(seen.problems)
    if seen.notes:
        print("\n" + output.paint("Also:", bold=True))
        _print(seen.notes)
    daemon = (
        f"running (pid {seen.pid})" if seen.pid else "ticked from outside" if seen.ticking else "not running"
    )
    print()
    output.fields(
        [
            (
                "Daemon",
                daemon + (f", last tick {output.relative_time(seen.last_tick)}" if seen.last_tick else ""),
            ),
            ("Workflows", f"{seen.workflows}, of which {seen.paused} paused and {seen.running} running"),
            ("Next", seen.next_fire and f"{seen.next_workflow}, {output.local_and_relative(seen.next_fire)}"),
            ("Store", access.store.home),
        ]
    )


def _print(notices: list[Notice]) -> None:
    for notice in notices[:_MOST_SHOWN]:
        subject = output.paint(f"{notice.workflow}: ", bold=True) if notice.workflow else ""
        print(f"  {subject}{output.printable(notice.message)}\n      {output.paint(notice.remedy, 'cyan')}")
    if len(notices) > _MOST_SHOWN:
        print(f"  and {len(notices) - _MOST_SHOWN} more; `px0 status --json` has them all")
