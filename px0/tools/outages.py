"""Alerts for a source that keeps failing. Its workflow has no runs then, so nothing else would tell."""

from px0.durations import DAY, HOUR
from px0.state import deliveries
from px0.state.database import Database
from px0.state.runs import Cause
from px0.state.sources import Source

_TOLERATED = {Cause.WATCH: HOUR, Cause.FILES: DAY}
"""A network comes and goes, and a folder may be on a disk that is often unplugged."""
_LEAST_FAILURES = 3
"""One failure before a night's sleep and one on waking are no outage."""


def _key(source_id: int) -> str:
    return f"outage.{source_id}"


def note(db: Database, source: Source, error: str | None, now: float) -> None:
    """After a poll, in the transaction that records it. `source` is as it was before that poll."""
    outage = db.get(_key(source.id))
    since, alerted_at = outage or (now, None)
    name, cause = source.workflow, Cause(source.trigger)
    if not error:
        if alerted_at is not None:
            deliveries.alert(db, name, None, f"{name} has recovered", "It can poll its source again.", now)
        if outage:
            forget(db, source.id)
        return
    since = min(since, now) if source.failures else now
    is_outage = source.failures + 1 >= _LEAST_FAILURES and now - since >= _TOLERATED[cause]
    if is_outage and (alerted_at is None or abs(now - alerted_at) >= DAY):
        title = f"{name} {'cannot' if alerted_at is None else 'still cannot'} poll its source"
        deliveries.alert(db, name, None, title, f"{source.failures + 1} polls in a row failed: {error}", now)
        alerted_at = now
    db.put(_key(source.id), (since, alerted_at))


def forget(db: Database, source_id: int) -> None:
    db.write("DELETE FROM meta WHERE key = ?", _key(source_id))
