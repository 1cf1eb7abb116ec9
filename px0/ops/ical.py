"""The agenda as an iCalendar (RFC 5545) file."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from hashlib import blake2s

import msgspec

from px0 import __version__
from px0.ops.access import Access
from px0.ops.agenda import ComingFire, agenda
from px0.workflow import catalog, secrets


class CalendarFile(msgspec.Struct):
    ical: str
    events: int
    left_out: list[str]


def calendar(
    access: Access,
    *,
    days: int = 30,
    workflows: Sequence[str] = (),
    tag: str | None = None,
    limit: int = 2000,
    each: int = 100,
) -> CalendarFile:
    """An event a fire, since no calendar's own rules agree with cron's. A foreseen skip is a cancelled event."""
    import icalendar

    coming = agenda(access, days=days, workflows=workflows, tag=tag, limit=limit, each=each, paused=False)
    result = icalendar.Calendar()
    result.add("version", "2.0")
    result.add("prodid", f"-//px0//px0 {__version__}//EN")
    result.add("x-wr-calname", "px0")
    if coming.left_out:
        result.add("x-wr-caldesc", _printable(" ".join(coming.left_out)))
    about = {workflow_id: _about(access, workflow_id) for workflow_id in {f.workflow for f in coming.fires}}
    # Encoded once, rather than for each event.
    common = icalendar.Event()
    common.add("dtstamp", datetime.fromisoformat(coming.start))
    common.add("duration", timedelta(minutes=1))
    common.add("transp", "TRANSPARENT")
    for fire in coming.fires:
        notes = [about[fire.workflow], fire.detail, "The clocks change around this time." * fire.clock_change]
        texts = {
            "uid": _uid(access, fire),
            "summary": fire.workflow + (f" (skipped: {fire.skipped})" if fire.skipped else ""),
            "description": _printable("\n".join(filter(None, notes))),
            "status": "CANCELLED" if fire.skipped else "CONFIRMED",
        }
        event = icalendar.Event({**common, **{name: icalendar.vText(text) for name, text in texts.items()}})
        event.add("dtstart", datetime.fromisoformat(fire.due_at))
        result.add_component(event)
    return CalendarFile(result.to_ical(sorted=False).decode(), len(coming.fires), coming.left_out)


def _uid(access: Access, fire: ComingFire) -> str:
    """The same in every export, so that a calendar updates its event rather than adding another."""
    identity = f"{access.config.host_name}\0{access.store.home}\0{fire.workflow}\0{fire.due_at}"
    return f"{blake2s(identity.encode(errors='surrogateescape'), digest_size=16).hexdigest()}@px0"


def _about(access: Access, workflow_id: str) -> str:
    entry = catalog.get(access.db, workflow_id)
    if entry is None or entry.workflow is None:
        return ""
    if not entry.workflow.description:
        return entry.timing
    masker = secrets.masker_for(access.store, access.config, entry.workflow)
    return f"{masker.text(entry.workflow.description)[:1000]}\n{entry.timing}"


def _printable(text: str) -> str:
    """The format allows no control character but tabs and line breaks."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f]", " ", text)
