"""The step that asks, once a week, whether there is a newer px0."""

from px0 import __version__
from px0.clock import iso
from px0.durations import HOUR, WEEK
from px0.nightly import releases
from px0.nightly.releases import Origin, Release
from px0.nightly.step import Night, Outcome, skipped
from px0.state.database import Database

_INTERVAL = WEEK - 12 * HOUR
"""A little short, as the seventh night may start earlier in the day than the first."""


def run(night: Night) -> Outcome:
    if not night.config.update.check:
        return skipped("`update.check` is off")
    origin = releases.origin_of(night.config)
    if origin is None:
        return skipped(releases.NO_ORIGIN)
    last = night.db.get("update", {})
    if last.get("origin") == _name(origin) and 0 <= night.now - last["at"] < _INTERVAL:
        return skipped(f"it is weekly, and was last made at {iso(last['at'])}")
    newer = look(night.db, origin, night.now)
    return Outcome(
        f"px0 {newer.version} is out; run `px0 update`" if newer else f"px0 {__version__} is the newest"
    )


def look(db: Database, origin: Origin, now: float) -> Release | None:
    """Ask now, and keep the answer for `status`."""
    newer = releases.newer_release(origin)
    found = {"latest": str(newer.version), "newer_than": __version__} if newer else {"latest": __version__}
    db.put("update", {"at": now, "origin": _name(origin), **found})
    return newer


def _name(origin: Origin) -> str:
    return releases.without_login(origin.url)
