"""What has happened to the machine since the last tick: sleep, a step of the clock, a change of zone."""

from typing import NamedTuple
from zoneinfo import ZoneInfo

from px0.clock import Moment
from px0.run.admit import WAKE_SETTLE
from px0.state.database import Database

_SHORTEST_SLEEP = 5.0


class Interlude(NamedTuple):
    last_tick: float | None
    last_rescan: float | None
    slept: float
    settles_in: float
    """How much longer the machine counts as waking."""
    old_zone: ZoneInfo | None
    """Set if the zone has changed."""


def observe(db: Database, moment: Moment, zone: ZoneInfo, *, rescan: bool) -> Interlude:
    """Compare with the last tick's reading, and keep this one for the next, which may be another process."""
    last = db.get("tick")
    slept, woke = 0.0, None
    if last and (before := Moment(*last["moment"])).boot == moment.boot:
        woke = last["woke"]
        # Only sleep lets one of these clocks outgrow the other; setting the wall clock moves neither.
        slept = (moment.uptime - moment.awake) - (before.uptime - before.awake)
        if slept >= _SHORTEST_SLEEP:
            woke = moment.awake
            db.write("INSERT INTO sleeps VALUES (?, ?)", moment.wall - slept, moment.wall)
            db.write("DELETE FROM probes")
    last_rescan = last.get("rescan") if last else None
    rescanned = moment.wall if rescan else last_rescan
    db.put("tick", {"moment": moment, "zone": zone.key, "woke": woke, "rescan": rescanned})
    return Interlude(
        last_tick=last["moment"][0] if last else None,
        last_rescan=last_rescan,
        slept=slept if slept >= _SHORTEST_SLEEP else 0,
        settles_in=0 if woke is None else max(0, woke + WAKE_SETTLE - moment.awake),
        old_zone=ZoneInfo(last["zone"]) if last and last["zone"] != zone.key else None,
    )
