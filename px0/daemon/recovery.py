"""Opening the state, and carrying on from now if it is damaged or lost."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from px0 import clock, journal
from px0.durations import DAY
from px0.errors import Px0Error
from px0.failures import is_damage
from px0.files import write_private
from px0.locks import locked
from px0.state import deliveries, schema, ticks
from px0.state.database import Database
from px0.store import Store

_SCHEDULING_TABLES = ("catalog", "cursors", "sources", "seen", "items", "probes", "deliveries")
_COMPANIONS = ("-shm", "-wal")
_JUST_NOW = 60.0


def backups(store: Store, now: float) -> list[Path]:
    """Newest first. One from the future was made under a wrong clock, and comes last."""
    latest = f"state-{clock.stamp(now)}.db"
    found = store.backups.glob(f"state-{'[0-9]' * 8}T{'[0-9]' * 6}Z.db")
    return sorted(found, key=lambda path: (path.name <= latest, path.name), reverse=True)


def remove_database(path: Path) -> None:
    for suffix in (*_COMPANIONS, "-journal", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _file_alone(path: Path) -> "closing[sqlite3.Connection]":
    """A view that takes no lock, and ignores the write-ahead log."""
    return closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True))


def passes_check(connection: sqlite3.Connection) -> bool:
    try:
        return connection.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        return False


def is_sound(backup: Path) -> bool:
    """Whether it is whole, and in a format that this px0 reads."""
    with suppress(sqlite3.Error), _file_alone(backup) as copy:
        return 0 < copy.execute("PRAGMA user_version").fetchone()[0] <= schema.VERSION and passes_check(copy)
    return False


def is_overwritten(store: Store) -> bool:
    """Whether the file was written over beneath its write-ahead log.

    That log holds the pages which ticks use most, the generation among them, so SQLite would show a current
    generation above old cursors. But the generation in the file alone must never fall either.
    """
    highest, note = 0, store.state / "generation.checkpointed"
    with suppress(OSError, ValueError):
        count, boot = note.read_text().split()
        # After a power cut the file may rightly be behind what was once seen in it.
        highest = int(count) if boot == clock.boot_id() else 0
    try:
        with _file_alone(store.database) as file:
            row = file.execute("SELECT value FROM meta WHERE key = 'generation'").fetchone()
    except sqlite3.DatabaseError as error:
        # Any other error can be a checkpoint that is half done.
        return getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_NOTADB
    generation = int(row[0]) if row else 0
    if generation > highest:
        with suppress(OSError):
            write_private(note, f"{generation} {clock.boot_id()}".encode())
    return generation < highest


def open_state(store: Store) -> Database:
    """A connection to a state that can be trusted not to repeat a fire."""
    if db := _open_if_trusted(store):
        return db
    with locked(store.locks / "recovery"):
        return _open_if_trusted(store) or _replace(store)


def recover(store: Store) -> Database:
    """For whoever has met damage, and holds the recovery lock."""
    # Several processes meet the same damage at once, and only the first must act on it.
    if db := _open_if_trusted(store):
        with suppress(sqlite3.DatabaseError):
            if abs(time.time() - db.get("recovery", {"at": 0})["at"]) < _JUST_NOW and passes_check(
                db.connection
            ):
                return db
        db.close()
    return _replace(store)


def recent_news(db: Database) -> str | None:
    """What to tell of a state that was lost in the last three days."""
    last = db.get("recovery")
    return last["message"] if last and time.time() - last["at"] < 3 * DAY else None


def _open_if_trusted(store: Store) -> Database | None:
    marked, _ = ticks.marked_generation(store)
    if not _has_content(store.database):
        if marked or backups(store, 0):
            return None
    elif is_overwritten(store):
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


def _has_content(path: Path) -> bool:
    try:
        return path.stat().st_size > 0
    except FileNotFoundError:
        return False


def _replace(store: Store) -> Database:
    """Set the state aside, take the last backup for its history, and owe nothing from before now.

    The new state is made ready under another name. Cut short, this leaves the damage to be found again, and
    never a backup's old cursors in force.
    """
    now = time.time()
    draft = Store(store.home, store.state / "restoring")
    aside = Path(f"{store.database}.damaged-{clock.stamp(now)}-{os.urandom(2).hex()}")
    try:
        backup = _copy_last_backup(store, draft.database, now)
        message = _describe(aside if store.database.exists() else None, backup, _pause_once_workflows(store))
        with Database(draft) as db:
            _start_afresh(db, *ticks.marked_generation(store), message, now)
            _enter_runs_in_flight(db, store, now)
        with locked(store.locks / "write"):
            # A link, so that there is no instant without a state, in which another process would create one.
            with suppress(FileNotFoundError):
                os.link(store.database, aside)
            for suffix in _COMPANIONS:
                with suppress(FileNotFoundError):
                    os.replace(f"{store.database}{suffix}", f"{aside}{suffix}")
            os.replace(draft.database, store.database)
            (store.state / "generation.checkpointed").unlink(missing_ok=True)
    finally:
        shutil.rmtree(draft.state, ignore_errors=True)
    journal.record(store, "state", message)
    return Database(store)


def _copy_last_backup(store: Store, draft: Path, now: float) -> Path | None:
    remove_database(draft)
    backup = next(filter(is_sound, backups(store, now)), None)
    if backup:
        write_private(draft, b"")
        shutil.copyfile(backup, draft)
    return backup


def _describe(aside: Path | None, backup: Path | None, paused: list[str]) -> str:
    sentences = [
        f"The state was damaged or replaced, and is set aside as {aside}."
        if aside
        else "The state was deleted.",
        f"History is restored from {backup}." if backup else "There was no backup to take history from.",
        "Fires carry on from now.",
        f"Paused, as they may have had their one run: {', '.join(paused)}." if paused else "",
    ]
    return " ".join(sentences).strip()


def _start_afresh(db: Database, generation: int, boot: str, message: str, now: float) -> None:
    for table in _SCHEDULING_TABLES:
        db.write(f"DELETE FROM {table}")
    with db.transaction():
        db.write("DELETE FROM meta WHERE key NOT IN ('config', 'update', 'retention_clock')")
        db.write(
            "UPDATE runs SET status = 'interrupted', detail = 'was interrupted: the state was lost', ended_at = ?"
            " WHERE open AND status IN ('pending', 'running')",
            now,
        )
        db.write("UPDATE runs SET open = 0, plan = NULL WHERE open")
        db.write("UPDATE runs SET followed = 1 WHERE NOT followed")
        # The skips that were asked for have probably been used since.
        db.write("UPDATE memory SET skips_left = 0")
        db.put("generation", generation)
        db.put("lost_in_boot", boot)
        db.put("recovery", {"at": now, "message": message})
        deliveries.alert(db, None, None, "px0 lost its state", message, now)


def _enter_runs_in_flight(db: Database, store: Store, now: float) -> None:
    """So that overlap, lock groups and `runs cancel` see them, and their results are recorded."""
    from px0.run import liveness

    for plan, job in liveness.in_flight(store):
        began = job.started.wall if job else now
        db.write(
            "INSERT INTO runs (id, occurrence, workflow, trigger, due_at, late, missed, log, claimed_at,"
            " started_at, attempts, lock_group, plan, status, open)"
            " VALUES (?1, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, 1, json_extract(?9, '$.when.lock_group'), ?10,"
            " 'running', 1) ON CONFLICT (id) DO UPDATE"
            " SET status = 'running', open = 1, plan = ?10, reason = NULL, detail = NULL, ended_at = NULL",
            *(plan["run"], plan["workflow"], plan["trigger"], plan["due_at"], plan["late"], plan["missed"]),
            *(plan["log"], began, plan["spec"], json.dumps(plan)),
        )


def _pause_once_workflows(store: Store) -> list[str]:
    from px0.workflow import folder, loading, pausing

    paused = []
    for workflow_id, names in folder.group(folder.names_in(store.workflows)).items():
        with suppress(Px0Error, OSError):
            # Parsing thousands of files would keep fires waiting, and few of them have the word.
            sources = loading.sources_of(store, store.workflows, names)
            if any(b"once" in source.replace(b"\0", b"") for _, source in sources):
                workflow = loading.parse(sources).valid()
                if workflow.trigger.once and workflow.enabled:
                    pausing.set_enabled(store, workflow_id, False)
                    paused.append(workflow_id)
    return paused
