"""Opening the state, and carrying on from now if it is damaged or lost."""

import os
import sqlite3
import time
from contextlib import suppress

from px0 import journal
from px0.errors import Px0Error
from px0.locks import locked
from px0.state import deliveries, ticks
from px0.state.database import Database, is_damage
from px0.store import Store

_SCHEDULING_TABLES = ("meta", "catalog", "cursors", "sources", "seen", "items", "probes", "deliveries")


def open_state(store: Store) -> Database:
    """A connection to a state that can be trusted not to repeat a fire."""
    if db := _open_if_sound(store):
        return db
    with locked(store.locks / "recovery"):
        return _open_if_sound(store) or recover(store)


def _open_if_sound(store: Store) -> Database | None:
    marked, _ = ticks.marked_generation(store)
    if marked and not (store.database.exists() and store.database.stat().st_size):
        return None
    db = None
    try:
        db = Database(store)
        if db.get("generation", 0) >= marked:
            return db
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    if db:
        db.close()
    return None


def recover(store: Store) -> Database:
    """Set the state aside, take the last backup for its history, and owe nothing from before now."""
    now = time.time()
    generation, boot = ticks.marked_generation(store)
    aside = _set_aside(store, now)
    backup = _restore_backup(store)
    db = Database(store)
    paused = _pause_once_workflows(store)
    sentences = [
        f"The state was damaged or replaced, and is set aside as {aside}."
        if aside
        else "The state was deleted.",
        f"History is restored from {backup}." if backup else "There was no backup to take history from.",
        "Fires carry on from now.",
        *([f"Paused, as they may have had their one run: {', '.join(paused)}."] if paused else []),
    ]
    message = " ".join(sentences)
    with db.transaction():
        for table in _SCHEDULING_TABLES:
            db.write(f"DELETE FROM {table}")
        db.write(
            "UPDATE runs SET status = 'interrupted', detail = 'was interrupted: the state was lost', ended_at = ?"
            " WHERE open AND status IN ('pending', 'running')",
            now,
        )
        db.write("UPDATE runs SET open = 0, plan = NULL WHERE open")
        db.write("UPDATE runs SET followed = 1 WHERE NOT followed")
        db.put("generation", generation)
        db.put("lost_in_boot", boot)
        db.put("recovery", {"at": now, "message": message})
        deliveries.alert(db, None, None, "px0 lost its state", message, now)
    journal.record(store, "state", message)
    return db


def _set_aside(store: Store, now: float) -> str | None:
    aside = f"{store.database}.damaged-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(now))}"
    existed = store.database.exists()
    for suffix in ("-shm", "-wal", ""):
        with suppress(FileNotFoundError):
            os.replace(f"{store.database}{suffix}", aside + suffix)
    return aside if existed else None


def _restore_backup(store: Store) -> str | None:
    import shutil

    for backup in sorted(store.backups.glob("state-*.db"), reverse=True):
        with suppress(sqlite3.DatabaseError):
            copy = sqlite3.connect(f"{backup.as_uri()}?immutable=1", uri=True)
            try:
                is_sound = copy.execute("PRAGMA quick_check").fetchone() == ("ok",)
            finally:
                copy.close()
            if is_sound:
                os.replace(shutil.copy(backup, f"{store.database}.restoring"), store.database)
                return str(backup)
    return None


def _pause_once_workflows(store: Store) -> list[str]:
    from px0.workflow import folder, loading, pausing

    paused = []
    for workflow_id in folder.group(folder.names_in(store.workflows)):
        with suppress(Px0Error, OSError):
            workflow = loading.load(store, workflow_id)
            if workflow.trigger.once and workflow.enabled:
                pausing.set_enabled(store, workflow_id, False)
                paused.append(workflow_id)
    return paused
