"""What becomes of the clock fires that are owed. Pure."""

from collections.abc import Iterator
from typing import NamedTuple

from px0.state.runs import Reason
from px0.triggers.timetable import Owed
from px0.workflow.model import Catchup

MAX_REPLAYS = 100


class Claim(NamedTuple):
    due_at: int
    missed: int
    """The earlier fires that this one also stands for."""
    skip: tuple[Reason, str] | None = None


def claims(owed: Owed, catchup: Catchup, now: float, late_after: float) -> Iterator[Claim]:
    """Oldest first; together they account for every owed fire. `owed` lists more than MAX_REPLAYS if it can."""
    total, newest = owed
    if catchup is Catchup.LATEST:
        to_run, why_not = newest[-1:], ""
    elif catchup is Catchup.ALL:
        to_run, why_not = newest[-MAX_REPLAYS:], f"only the newest {MAX_REPLAYS} missed fires are replayed"
    else:
        to_run = [due for due in newest[-1:] if now - due <= late_after]
        why_not = "it was missed, and the workflow has `catchup: none`"
    earlier = total - len(to_run)
    if earlier and why_not:
        yield Claim(newest[-len(to_run) - 1], earlier - 1, (Reason.CATCHUP, why_not))
    for due in to_run:
        yield Claim(due, 0 if why_not else earlier)
