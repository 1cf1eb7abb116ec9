"""What the state remembers of ticking itself."""

import os
import time
from contextlib import suppress

from px0 import clock
from px0.files import open_private
from px0.state.database import Database
from px0.store import Store


def advance_generation(db: Database) -> int:
    generation: int = db.get("generation", 0) + 1
    db.put("generation", generation)
    return generation


def mark_generation(store: Store, generation: int, boot: str) -> None:
    """Kept outside the database, which is thereby known to be lost if it was emptied or put back."""
    with suppress(OSError):
        descriptor = open_private(store.state / "generation", os.O_WRONLY)
        try:
            os.write(descriptor, f"{generation} {boot}".ljust(80).encode())
        finally:
            os.close(descriptor)


def marked_generation(store: Store) -> tuple[int, str]:
    """The count of ticks as of the last one, and the boot that it was in."""
    with suppress(OSError, ValueError):
        generation, boot = (store.state / "generation").read_text().split()
        return int(generation), boot
    return 0, ""


def last_tick(db: Database) -> float | None:
    last = db.get("tick")
    return float(last["moment"][0]) if last else None


def awake_since_last_tick(db: Database) -> float:
    """Infinite if there has been no tick since the machine started."""
    last = db.get("tick")
    if last and (moment := clock.Moment(*last["moment"])).boot == clock.boot_id():
        return time.monotonic() - moment.awake
    return float("inf")


def owe_nothing(db: Database) -> None:
    """Make the next tick the store's first: no fire is owed from before it."""
    with db.transaction():
        db.write("DELETE FROM meta WHERE key = 'tick'")
        db.write("UPDATE cursors SET active = 0, due_at = NULL")
        db.write("UPDATE catalog SET dirty = 1")


def forget(db: Database, workflow: str) -> None:
    """Drop all but a workflow's runs, so that a file of the same name is a new workflow."""
    with db.transaction():
        db.write("DELETE FROM seen WHERE source IN (SELECT id FROM sources WHERE workflow = ?)", workflow)
        for table in ("sources", "items", "cursors", "memory"):
            db.write(f"DELETE FROM {table} WHERE workflow = ?", workflow)
        db.write("DELETE FROM catalog WHERE id = ?", workflow)
        db.put("folder", None)
