"""The `files` trigger: the process of one poll, which scans until what has changed has settled.

A scan can be larger than a poll's result may be, so this process records what it finds itself.
"""

import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from enum import StrEnum
from json.encoder import encode_basestring_ascii
from typing import NamedTuple

from px0 import doorbell, journal
from px0.clock import pause
from px0.phrasing import counted
from px0.state import sources
from px0.state.database import Database
from px0.state.sources import Source, SupersededError
from px0.store import Store
from px0.tools.globs import Glob

LONGEST_SETTLE_AWAITED = 60.0
_PATIENCE = 10.0
"""How long a poll stays for a file that keeps changing. A later poll carries on from there."""
_SHORTEST_PAUSE = 0.2


class Phase(StrEnum):
    KNOWN = ""
    SETTLING = "settling"
    GONE = "gone"


class Mark(NamedTuple):
    """What `seen` holds of a file. That of a known file is its bare stamp, so that most compare as text."""

    stamp: str
    """Size, mtime and ctime; no inode, which some file systems make up anew at each mount."""
    phase: Phase = Phase.KNOWN
    since: float = 0

    @classmethod
    def read(cls, text: str) -> "Mark":
        stamp, *rest = text.split()
        return cls(stamp, Phase(rest[0]), float(rest[1])) if rest else cls(stamp)

    def __str__(self) -> str:
        return f"{self.stamp} {self.phase} {self.since!r}"

    def has_content_of(self, stamp: str) -> bool:
        """A new mode, owner or tag moves only the ctime."""
        return self.stamp.rpartition(":")[0] == stamp.rpartition(":")[0]


def _stamp(file: os.stat_result) -> str:
    return f"{file.st_size}:{file.st_mtime_ns}:{file.st_ctime_ns}"


class Scan:
    """Files are keyed by their path as JSON, which is also their item."""

    def __init__(self, store: Store, globs: Sequence[Glob], unread_since: dict[str, float]) -> None:
        self.stamps: dict[str, str] = {}
        self.unread: dict[str, str] = {}
        """The folders that could not be read, and why."""
        self.old: set[str] = set()
        """Files that were there at first, in a folder that could not be read then."""
        for glob in globs:
            first = unread_since.get(glob.root, 0)
            try:
                for path, file in glob.files(store.state):
                    self.stamps[key := encode_basestring_ascii(path)] = _stamp(file)
                    if file.st_ctime < first:
                        self.old.add(key)
            except OSError as error:
                self.unread[glob.root] = f"cannot read the folder {glob.root}: {error.strerror}"


def _compare(db: Database, source: Source, scan: Scan, settle: float, began: float) -> float | None:
    """Record one scan. Returns when the next of the files that are still changing may have settled."""
    known, now = sources.marks(db, source), time.time()
    changes: dict[str, str | None] = {}
    settled, settling = [], []
    for key, stamp in scan.stamps.items():
        if known.get(key) == stamp:
            continue
        mark = Mark.read(known[key]) if key in known else None
        if not source.has_baseline or (_is_no_news(mark, stamp) if mark else key in scan.old):
            changes[key] = stamp
        elif not mark or mark.phase is not Phase.SETTLING or mark.stamp != stamp or mark.since > now:
            changes[key] = str(Mark(stamp, Phase.SETTLING, now))
            settling.append(now)
        elif began - mark.since >= settle:
            changes[key] = stamp
            settled.append(key)
        else:
            settling.append(mark.since)
    waiting, gone_since = sources.waiting(db, source), {}
    replaced = {key: waiting[key] for key in settled if key in waiting}
    for key in known.keys() - scan.stamps.keys():
        mark = Mark.read(known[key])
        if key in waiting or mark.phase is Phase.SETTLING:
            # No run can use a path that leads nowhere. Forgotten, the file is new if it comes back.
            changes[key] = None
            replaced |= {key: waiting[key]} if key in waiting else {}
        elif mark.phase is Phase.KNOWN:
            changes[key] = str(Mark(mark.stamp, Phase.GONE, now))
        else:
            gone_since[key] = mark.since
    if not scan.unread:
        changes |= dict.fromkeys(sources.forgettable(gone_since, now))
    sources.record(db, source, changes, {key: key for key in sorted(settled)}, replaced)
    if settled:
        count = counted(len(settled), "new or changed file")
        journal.record(db.store, "watch", f"{source.workflow} has {count}")
        doorbell.ring(db.store)
    return min(settling) + settle if settling else None


def _is_no_news(mark: Mark, stamp: str) -> bool:
    if mark.phase is Phase.GONE:
        # A disk that is mounted again keeps its ctimes; a file that is put back gets a new one.
        return mark.stamp == stamp
    return mark.phase is Phase.KNOWN and mark.has_content_of(stamp)


def _file_time(store: Store) -> float:
    """Now, by the clock that stamps files, which need not be the one that this process is shown."""
    import tempfile

    with tempfile.TemporaryFile(dir=store.state) as file:
        return os.fstat(file.fileno()).st_ctime


def poll(
    db: Database, source: Source, paths: Sequence[str], settle: float
) -> tuple[float | None, str | None]:
    """Returns when to look again for files that have not settled, and why a folder cannot be read."""
    leave_at = None
    unread_since: dict[str, float] = json.loads(source.cache or "{}") if source.has_baseline else {}
    while True:
        began, cpu = time.time(), time.process_time()
        scan = Scan(db.store, [Glob.read(path, db.store.home) for path in paths], unread_since)
        again_at = _compare(db, source, scan, settle, began)
        if source.has_baseline:
            unread_since = {root: since for root, since in unread_since.items() if root in scan.unread}
        else:
            unread_since = {root: _file_time(db.store) for root in scan.unread}
        sources.keep(db, source, json.dumps(unread_since))
        leave_at = leave_at or time.monotonic() + min(settle, LONGEST_SETTLE_AWAITED) + _PATIENCE
        wait = max((again_at or 0) - time.time(), _SHORTEST_PAUSE, time.process_time() - cpu)
        if again_at is None or time.monotonic() + wait > leave_at:
            return again_at, "; ".join(scan.unread.values()) or None
        pause(wait)


def main() -> None:
    store, (poller, source_id, settle, *paths) = Store.from_argv()
    outcome: tuple[float | None, str | None] = None, None
    with Database(store, durable=False) as db, suppress(SupersededError):
        for source in sources.of_poller(db, poller, int(source_id)):
            outcome = poll(db, source, paths, float(settle))
    json.dump(outcome, sys.stdout)


if __name__ == "__main__":
    main()
