"""The part of a tick that changes the state: one transaction, and no process started."""

from typing import NamedTuple
from zoneinfo import ZoneInfo

from px0.clock import Moment
from px0.config import Config
from px0.daemon import alerts, machine, tracking
from px0.daemon.claims import Claims
from px0.durations import spell
from px0.run import reaping
from px0.run.admit import Decision
from px0.run.dispatch import Dispatcher
from px0.state import ticks
from px0.state.database import Database
from px0.workflow import catalog

Event = tuple[str, str]
"""A topic and a message for the daemon's log."""


class Decisions(NamedTuple):
    dispatcher: Dispatcher
    events: list[Event]
    settles_in: float


def decide(
    db: Database, config: Config, moment: Moment, zone: ZoneInfo, *, rescan: bool, by_clock: bool = True
) -> Decisions:
    """Claim what is owed and let through what may start. Time is an argument, so a year can be simulated."""
    now, events = moment.wall, []
    if rescan:
        catalog.refresh(db, config.host_name, now)
    else:
        due = db.rows("SELECT workflow FROM cursors WHERE due_at <= ?", now)
        catalog.refresh_some(db, (workflow for (workflow,) in due), config.host_name, now)
    with db.transaction():
        interlude = machine.observe(db, moment, zone, rescan=rescan)
        if interlude.slept:
            events.append(("wake", f"the machine slept for {spell(interlude.slept)}"))
        if interlude.last_tick is not None and now < interlude.last_tick:
            events.append(("tick", f"the clock went back by {spell(interlude.last_tick - now)}"))
        if rescan or now < (interlude.last_tick or now):
            tracking.rewind(db, now)
        if interlude.old_zone:
            events.append(("tick", f"the time zone changed from {interlude.old_zone.key} to {zone.key}"))
            tracking.follow_zone(db, interlude.old_zone, zone, min(now, interlude.last_tick or now))
        for entry in catalog.select(db, f"dirty AND file IS NOT NULL AND {catalog.INVALID}"):
            events.append(("load", str(entry.problems[0])))
        tracking.follow_files(db, zone, now, interlude.last_rescan)
        events += [("run", f"{run.workflow} was interrupted ({run.id})") for run in reaping.reap(db, moment)]

        claims = Claims(db, config, zone, moment)
        if by_clock:
            claims.by_clock()
        claims.by_boot()
        claims.by_wake(slept=bool(interlude.slept))
        claims.by_sources()
        claims.by_upstream_runs()
        dispatcher = Dispatcher(db, config, zone, moment, waking=interlude.settles_in > 0)
        dispatcher.consider_all()

        stuck = alerts.on_stuck_runs(db, dispatcher.overrun, moment)
        events += [("run", f"{run.workflow} is stuck ({run.id})") for run in stuck]
        generation = ticks.advance_generation(db)
    ticks.mark_generation(db.store, generation, moment.boot)
    events += [("tick", f"skipped {workflow} (catchup: {detail})") for workflow, detail in claims.skipped]
    for run, verdict in dispatcher.stopped:
        verb = "skipped" if verdict.decision is Decision.SKIP else "holding"
        events.append(("tick", f"{verb} {run.workflow} ({verdict.reason}: {verdict.detail})"))
    events += [
        ("tick", f"spawned {run.workflow} ({'late' if run.late else 'on-time'})")
        for run in dispatcher.started
    ]
    return Decisions(dispatcher, events, interlude.settles_in)
