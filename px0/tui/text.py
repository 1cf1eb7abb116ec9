"""Values as they are shown. All text goes through here, so that none is read as markup or drives the terminal."""

import re
import time
from datetime import datetime

from textual.content import Content

from px0.durations import spell
from px0.ops.wording import printable
from px0.ops.workflows import WorkflowState
from px0.state.runs import FAILURES, Status

GOOD, BAD, WARY, BUSY, FAINT = "$text-success", "$text-error", "$text-warning", "$text-primary", "dim"

_LOOKS: dict[str, tuple[str, str]] = {
    Status.SUCCESS: ("✓", GOOD),
    Status.RUNNING: ("▶", BUSY),
    Status.PENDING: ("…", WARY),
    **dict.fromkeys(FAILURES, ("✗", BAD)),
    **dict.fromkeys((Status.SKIPPED, Status.DEFERRED, Status.CANCELLED), ("-", WARY)),
    WorkflowState.ACTIVE: ("", ""),
    WorkflowState.PAUSED: ("", WARY),
    WorkflowState.INVALID: ("", BAD),
    **dict.fromkeys((WorkflowState.COMPLETED, WorkflowState.ARCHIVED), ("", FAINT)),
}
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*[mK]")
_LINE_END = re.compile(r"\r\n?")


def tamed(text: str) -> str:
    """Colour codes are dropped, since many jobs print them; any other control character is marked."""
    return printable(_LINE_END.sub("\n", _COLOUR_CODE.sub("", text))).expandtabs(4)


def plain(text: str | None, style: str = "") -> Content:
    shown = tamed(text or "")
    return Content.styled(shown, style) if style else Content(shown)


def cell(text: str | None, style: str = "") -> Content:
    """On one line."""
    return plain(" ".join((text or "")[:500].split()), style)


def badge(state: str | None) -> Content:
    """A run's status or a workflow's state."""
    if state is None:
        return Content()
    sign, style = _LOOKS[state]
    return plain(f"{sign} {state}".strip(), style)


def joined(*parts: Content | None, separator: str = "  ·  ") -> Content:
    """Less the empty ones."""
    return Content.styled(separator, FAINT).join([part for part in parts if part])


def lines(*parts: Content | None) -> Content:
    return joined(*parts, separator="\n")


def local_time(iso: str) -> str:
    moment = datetime.fromisoformat(iso).astimezone()
    return moment.strftime(
        "%a %d %b %H:%M:%S" if moment.year == time.localtime().tm_year else "%d %b %Y %H:%M"
    )


def relative_time(iso: str | None) -> str:
    if iso is None:
        return ""
    ahead = datetime.fromisoformat(iso).timestamp() - time.time()
    # Seconds matter only within a minute; further off they would keep the whole list flickering.
    length = spell(max(1, abs(ahead)) if abs(ahead) < 60 else abs(ahead) // 60 * 60)
    return f"in {length}" if ahead > 0 else f"{length} ago"
