"""The `watch` trigger: which of a source's items are new."""

from typing import Any

import msgspec

from px0.state import sources
from px0.state.database import Database
from px0.state.sources import Source

_PRESENT = ""
"""The mark of a key that the last poll had. Any other holds the time since which it is gone."""


def take(db: Database, source: Source, items: dict[str, Any], now: float) -> int:
    """Queue the items whose keys were not seen before, and return how many."""
    known = sources.marks(db, source)
    changes: dict[str, str | None] = {key: _PRESENT for key in items if known.get(key) != _PRESENT}
    gone = known.keys() - items.keys()
    if not source.has_baseline:
        sources.record(db, source, changes | dict.fromkeys(gone))
        return 0
    new = {key: msgspec.json.encode(items[key]).decode() for key in changes if key not in known}
    # An empty answer is as likely a hiccup of the source, and ages nothing.
    if items:
        changes |= {key: f"{now:.0f}" for key in gone if known[key] == _PRESENT}
        gone_since = {key: float(known[key] or now) for key in gone}
        changes |= dict.fromkeys(sources.forgettable(gone_since, now))
    sources.record(db, source, changes, new)
    return len(new)
