"""Text for a terminal, which the commands and the TUI both show."""

import re
from typing import TYPE_CHECKING

from px0.durations import spell

if TYPE_CHECKING:
    from px0.ops.runs import RunRow

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text from files and jobs must not be able to drive the terminal, or reorder what it shows."""
    return _UNPRINTABLE.sub("\ufffd", text)


def took(run: "RunRow") -> str:
    return "" if run.duration_secs is None else spell(run.duration_secs)


def oddities(run: "RunRow") -> list[str]:
    """What a list of runs says of one, before its summary."""
    marks = {
        "late": run.late,
        f"missed {run.missed}": run.missed,
        "stuck": run.stuck and not run.ended_at,
        f"{run.attempts} attempts": run.attempts > 1,
    }
    return [mark for mark, applies in marks.items() if applies]
