"""Writing much to the state without making a fire wait."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial

from px0 import clock
from px0.state import cursors
from px0.state.database import Database

BATCH = 200
_CLEARANCE = 0.3
"""Seconds on either side of a due time that belong to the tick and its supervisors."""


def in_turn(db: Database, write: Callable[[], object]) -> None:
    """One short transaction, on a connection that is not durable, so that no sync happens under the lock."""
    # Housekeeping has the lowest priority: on a busy machine it could lose the CPU while holding the lock.
    due_in = (cursors.next_due(db) or 0) - time.time()
    if abs(due_in) < _CLEARANCE:
        clock.pause(due_in + _CLEARANCE)
    with db.transaction():
        write()
    # Left to itself, SQLite would make the next tick copy these pages back, just as it claims a fire.
    db.rows("PRAGMA wal_checkpoint(PASSIVE)")
    clock.pause(0.002)


def in_batches(db: Database, sql: str, keys: Sequence[object]) -> None:
    """`sql` takes a JSON array of keys as its one parameter."""
    for start in range(0, len(keys), BATCH):
        in_turn(db, partial(db.write, sql, json.dumps(keys[start : start + BATCH])))
