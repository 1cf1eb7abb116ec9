"""What else in the state would grow for ever."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from px0.clock import stamp
from px0.config import LogSettings
from px0.durations import DAY, WEEK
from px0.nightly import pacing
from px0.run import liveness
from px0.state import runs, ticks
from px0.state.database import Database
from px0.store import Store
from px0.workflow import folder

SET_ASIDE_FOR = 30 * DAY
_LOG_NAME = re.compile(r"(\d{8}T\d{6}Z)-([0-9a-f]{12})(?=\.)")


def prune_rows(db: Database, settings: LogSettings, now: float, unused_versions: list[str]) -> None:
    # `status` looks a week back for deliveries that failed.
    finished = db.rows("SELECT id FROM deliveries WHERE next_at IS NULL AND created_at < ?", now - WEEK)
    pacing.in_batches(
        db,
        "DELETE FROM deliveries WHERE id IN (SELECT value FROM json_each(?))",
        [key for (key,) in finished],
    )
    pacing.in_batches(
        db,
        "DELETE FROM versions WHERE version IN (SELECT value FROM json_each(?)"
        " EXCEPT SELECT last_version FROM memory EXCEPT SELECT success_version FROM memory)",
        unused_versions,
    )
    long_ago = now - settings.record_retention_days * DAY
    pacing.in_turn(db, partial(db.write, "DELETE FROM sleeps WHERE ended_at < ?", long_ago))


def long_gone(db: Database, now: float) -> list[str]:
    """Workflows whose file has been missing for a week. An archived one keeps its place, for `unarchive`."""
    archived = folder.group(folder.names_in(db.store.archive))
    rows = db.rows("SELECT id FROM catalog WHERE file IS NULL AND absent_since < ?", now - WEEK)
    return [key for (key,) in rows if key not in archived and not runs.open_runs_of(db, key)]


def forget(db: Database, workflow_id: str) -> None:
    def unless_it_is_back() -> None:
        if db.value("SELECT file IS NULL FROM catalog WHERE id = ?", workflow_id):
            ticks.forget(db, workflow_id)

    pacing.in_turn(db, unless_it_is_back)


def stale_files(db: Database, now: float) -> Iterator[Path]:
    """Scratch files of runs that ended badly, and damaged states that nobody has come for."""
    store, going = db.store, {run.id for run in runs.open_runs(db)}
    for name in [] if store.scratch.is_symlink() else folder.names_in(store.scratch):
        run_id = name.partition(".")[0]
        with suppress(FileNotFoundError):
            is_old = (store.scratch / name).lstat().st_mtime < now - DAY
            if is_old and run_id not in going and not liveness.is_supervised(store, run_id):
                yield store.scratch / name
    oldest_kept = f"{store.database.name}.damaged-{stamp(now - SET_ASIDE_FOR)}"
    yield from (
        path for path in store.state.glob(f"{store.database.name}.damaged-*") if path.name < oldest_kept
    )


def unrecorded_logs(db: Database, settings: LogSettings, now: float) -> Iterator[tuple[str, str]]:
    """The `log` and id of old runs whose records went with a lost state.

    Only in the state's own folder: a `logs.path` may hold another store's logs too.
    """
    limit = stamp(now - max(settings.retention_days, settings.retention_days_failed) * DAY)
    for place in _log_folders(db.store):
        names = filter(None, map(_LOG_NAME.match, os.listdir(place)))
        for name, run_id in {(found[0], found[2]) for found in names if found[1] < limit}:
            if not runs.get(db, run_id) and not liveness.is_supervised(db.store, run_id):
                yield f"{place}/{name}", run_id


def remove_unused_log_folders(db: Database) -> None:
    known = {workflow_id for (workflow_id,) in db.rows("SELECT id FROM catalog")}
    for place in _log_folders(db.store):
        if place.name not in known:
            with suppress(OSError):
                place.rmdir()


def _log_folders(store: Store) -> list[Path]:
    places = (store.state / "logs" / "runs").glob("*")
    return [place for place in places if place.is_dir() and not place.is_symlink()]
