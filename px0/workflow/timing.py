"""A workflow's trigger as a timetable, a fingerprint and a line of text."""

from zoneinfo import ZoneInfo

import msgspec

from px0.durations import seconds
from px0.triggers.timetable import Timetable, jitter_offset
from px0.workflow.model import Outcome, Trigger
from px0.yamlfile.kinds import listed


def zone_of(trigger: Trigger, machine_zone: ZoneInfo) -> ZoneInfo:
    return ZoneInfo(trigger.timezone) if trigger.timezone else machine_zone


def offset_of(workflow_id: str, trigger: Trigger) -> int:
    return jitter_offset(workflow_id, seconds(trigger.jitter)) if trigger.jitter else 0


def timetable_of(workflow_id: str, trigger: Trigger, machine_zone: ZoneInfo, anchor: float) -> Timetable:
    return Timetable(
        schedules=listed(trigger.schedule),
        every=seconds(trigger.every) if trigger.every else None,
        at=trigger.at,
        rrule=trigger.rrule,
        until=trigger.until,
        zone=zone_of(trigger, machine_zone),
        anchor=anchor,
        offset=offset_of(workflow_id, trigger),
    )


def signature_of(trigger: Trigger) -> str:
    """Equal for two triggers that are the same schedule, however they are spelt."""
    durations = [seconds(text) if text else None for text in (trigger.every, trigger.jitter)]
    rest = [trigger.at, trigger.rrule, trigger.timezone, trigger.until, trigger.once]
    return msgspec.json.encode([sorted(set(listed(trigger.schedule))), *durations, *rest]).decode()


def clock_text(trigger: Trigger) -> list[str]:
    return [
        *listed(trigger.schedule),
        *([f"every {trigger.every}"] if trigger.every else []),
        *([f"at {trigger.at}"] if trigger.at else []),
        *([" ".join(trigger.rrule.split())] if trigger.rrule else []),
    ]


def summary_of(trigger: Trigger, clock: list[str] | None = None) -> str:
    """One short line, such as `0 16 * * 5 (Europe/Berlin)`. `clock` replaces the clock triggers' texts."""
    parts = clock_text(trigger) if clock is None else list(clock)
    if parts and trigger.timezone:
        parts[-1] += f" ({trigger.timezone})"
    if trigger.watch:
        parts.append(f"watch {trigger.watch.tool or 'a command'} every {trigger.watch.every}")
    if trigger.files:
        parts.append(f"files {', '.join(listed(trigger.files.paths))}")
    if after := trigger.upstream:
        how = {Outcome.SUCCESS: "", Outcome.FAILED: " fails", Outcome.ANY: " ends"}[after.status]
        parts.append(f"after {after.workflow}{how}")
    parts += [
        text for text, wanted in (("on start", trigger.on_start), ("on wakeup", trigger.on_wakeup)) if wanted
    ]
    return "; ".join(parts) or "manual"


def in_words(trigger: Trigger) -> str:
    from px0.triggers.words import describe

    if not trigger.has_clock:
        return summary_of(trigger)
    every = seconds(trigger.every) if trigger.every else None
    clock = describe(schedules=listed(trigger.schedule), every=every, at=trigger.at, rrule=trigger.rrule)
    return summary_of(trigger, [clock]) + (f", until {trigger.until}" if trigger.until else "")
