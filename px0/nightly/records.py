"""Retention of runs: their files first, and later their records."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from px0.config import LogSettings
from px0.durations import DAY
from px0.nightly import pacing
from px0.run.runfiles import Kept
from px0.state.database import Database
from px0.state.runs import IS_FAILURE

_PAGE = 2000
"""Rows in one read. A long read would keep the write-ahead log from being emptied."""
_IS_SETTLED = (
    "NOT open AND (followed OR workflow NOT IN"
    " (SELECT upstream FROM catalog WHERE upstream IS NOT NULL AND enabled))"
)
"""Only a tick marks a run as followed, and a store that is run by hand has none."""
_AMONG = f"seq IN (SELECT value FROM json_each(?)) AND {_IS_SETTLED}"


class RunSweep:
    """One pass over all records. In a dry run it only counts."""

    def __init__(self, db: Database, settings: LogSettings, now: float, *, dry_run: bool) -> None:
        self.db, self.settings, self.now, self.dry_run = db, settings, now, dry_run
        self.records = self.logs = self.bytes = 0
        self.errors: list[OSError] = []
        self.versions_in_use: set[str] = set()

    def sweep(self) -> None:
        db, settings, now = self.db, self.settings, self.now
        spared, newest, surplus = self._spared(), self._newest(), self._newest_surplus()
        record_limit = now - settings.record_retention_days * DAY
        log_limits = (now - settings.retention_days * DAY, now - settings.retention_days_failed * DAY)
        for page in self._pages():
            expired, emptied = [], []
            for seq, run_id, workflow, log, failed, ended_at, is_settled, *versions in page:
                is_free = is_settled and ended_at < now and seq not in newest and run_id not in spared
                # A log lives no longer than its record, which is all that leads to it.
                is_expired = is_free and (ended_at < record_limit or seq <= surplus.get(workflow, 0))
                if log and (is_expired or (is_free and ended_at < log_limits[failed])):
                    if not self.remove_files(log, run_id):
                        is_expired = False
                    elif not is_expired:
                        emptied.append(seq)
                if is_expired:
                    expired.append(seq)
                else:
                    self.versions_in_use.update(versions)
            self.records += len(expired)
            if not self.dry_run:
                pacing.in_batches(db, f"DELETE FROM runs WHERE {_AMONG}", expired)
                pacing.in_batches(db, f"UPDATE runs SET log = NULL WHERE {_AMONG}", emptied)

    def _pages(self) -> Iterator[list[Any]]:
        last = 0
        while page := self.db.rows(
            f"SELECT seq, id, workflow, log, {IS_FAILURE}, coalesce(ended_at, claimed_at), {_IS_SETTLED},"
            " version, json_extract(notes, '$.success_version') FROM runs WHERE seq > ? ORDER BY seq LIMIT ?",
            *(last, _PAGE),
        ):
            yield page
            last = page[-1][0]

    def _spared(self) -> set[str]:
        """Runs that something still reads: `status`, a hook that is owed, an `after` run, a rerun."""
        rows = self.db.rows(
            "SELECT failed_run FROM memory UNION ALL SELECT attention_run FROM memory"
            " UNION ALL SELECT run FROM deliveries WHERE next_at IS NOT NULL"
            " UNION ALL SELECT occurrence FROM runs WHERE open"
            " UNION ALL SELECT json_extract(notes, '$.rerun_of') FROM runs WHERE open"
        )
        return {run_id for (run_id,) in rows}

    def _newest(self) -> set[int]:
        rows = self.db.rows("SELECT (SELECT max(seq) FROM runs WHERE workflow = catalog.id) FROM catalog")
        return {seq for (seq,) in rows}

    def _newest_surplus(self) -> dict[str, int]:
        """For each workflow, the newest record that is past `max_records`."""
        found, workflow = {}, ""
        while workflow := self.db.value("SELECT min(workflow) FROM runs WHERE workflow > ?", workflow):
            sql = "SELECT seq FROM runs WHERE workflow = ? ORDER BY seq DESC LIMIT 1 OFFSET ?"
            found[workflow] = self.db.value(sql, workflow, self.settings.max_records) or 0
        return found

    def remove_files(self, log: str, run_id: str) -> bool:
        """Returns whether the run's record need not wait for them any longer."""
        folder = os.path.dirname(log)
        if not log.endswith(run_id) or os.path.islink(folder) or os.path.islink(os.path.dirname(folder)):
            return True
        sizes = []
        try:
            for extension in Kept:
                with suppress(FileNotFoundError, NotADirectoryError):
                    sizes.append(os.lstat(log + extension).st_size)
                    if not self.dry_run:
                        os.unlink(log + extension)
        except OSError as error:
            self.errors.append(error)
            return False
        self.logs += bool(sizes)
        self.bytes += sum(sizes)
        return True
