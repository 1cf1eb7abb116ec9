"""What a poll reads and writes of its source: the keys it has seen, its new items, and how it went."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from px0.clock import pause
from px0.durations import DAY
from px0.state.database import Database

_BATCH = 500
_BATCHES_PER_CHECKPOINT = 10
REMEMBERED_FOR = 90 * DAY
"""How long a key is still known after it has left its source."""
MOST_REMEMBERED = 100_000
EARLINESS = 2.0
"""An outside tick polls this far ahead, or one that comes each minute would miss every other `every: 1m`."""


class SupersededError(Exception):
    """The source was paused, changed or removed while it was being polled, so the poll counts for nothing."""


class Source(NamedTuple):
    id: int
    workflow: str
    trigger: str
    poller: str
    has_baseline: bool
    next_poll: float
    failures: int
    error: str | None
    cache: str | None


def of_poller(db: Database, poller: str, source_id: int | None = None) -> list[Source]:
    """Those that have been failing come last, as they are the likeliest to hang."""
    rows = db.rows(
        f"SELECT {', '.join(Source._fields)} FROM sources"
        " WHERE poller = ? AND id = coalesce(?, id) ORDER BY failures, id",
        *(poller, source_id),
    )
    return list(map(Source._make, rows))


def marks(db: Database, source: Source) -> dict[str, str]:
    """Each key that was seen, with what its trigger noted about it."""
    found: dict[str, str] = json.loads(
        db.value("SELECT json_group_object(key, mark) FROM seen WHERE source = ?", source.id)
    )
    return found


def waiting(db: Database, source: Source) -> dict[str, int]:
    return dict(db.rows("SELECT item, seq FROM items WHERE workflow = ? AND run IS NULL", source.workflow))


def forgettable(gone_since: Mapping[str, float], now: float) -> list[str]:
    """Of the keys that have left a source, those to forget. None is forgotten within a day."""
    surplus = sorted(gone_since, key=gone_since.__getitem__, reverse=True)[MOST_REMEMBERED:]
    expired = [key for key, since in gone_since.items() if now - since > REMEMBERED_FOR]
    return expired + [key for key in surplus if now - gone_since[key] > DAY]


@contextmanager
def _while_ours(db: Database, source: Source) -> Iterator[None]:
    with db.transaction():
        if not db.value("SELECT 1 FROM sources WHERE id = ? AND poller = ?", source.id, source.poller):
            raise SupersededError
        yield


def record(
    db: Database,
    source: Source,
    changes: Mapping[str, str | None],
    new: Mapping[str, str] | None = None,
    replaced: Mapping[str, int] | None = None,
) -> None:
    """Write marks, of which None forgets a key, in transactions that no fire has to wait long for.

    The transaction that marks a key also queues its item in `new`, and drops the waiting one in `replaced`.
    """
    new, replaced = new or {}, replaced or {}
    keys = [*sorted(changes.keys() - new.keys()), *new]
    for number, start in enumerate(range(0, len(keys), _BATCH)):
        if number:
            # flock keeps no queue: without a gap, a waiting tick may never get its turn.
            pause(0.001)
        if number % _BATCHES_PER_CHECKPOINT == _BATCHES_PER_CHECKPOINT - 1:
            # Or else the tick's next commit would have all this to flush.
            db.rows("PRAGMA wal_checkpoint(PASSIVE)")
        batch = keys[start : start + _BATCH]
        marked = json.dumps({key: changes[key] for key in batch if changes[key] is not None})
        forgotten = json.dumps([key for key in batch if changes[key] is None])
        dropped = json.dumps([replaced[key] for key in batch if key in replaced])
        queued = json.dumps([new[key] for key in batch if key in new])
        with _while_ours(db, source):
            db.write("INSERT OR REPLACE INTO seen SELECT ?, key, value FROM json_each(?)", source.id, marked)
            db.write(
                "DELETE FROM seen WHERE source = ? AND key IN (SELECT value FROM json_each(?))",
                *(source.id, forgotten),
            )
            db.write(
                "DELETE FROM items WHERE seq IN (SELECT value FROM json_each(?)) AND run IS NULL", dropped
            )
            db.write(
                "INSERT INTO items (workflow, item) SELECT ?, value FROM json_each(?)",
                source.workflow,
                queued,
            )
            if new and start + _BATCH >= len(keys):
                db.write("UPDATE sources SET ready = 1 WHERE id = ?", source.id)


def keep(db: Database, source: Source, cache: str | None) -> None:
    """Note that the source has its baseline, and what its next poll should know."""
    if not source.has_baseline or cache != source.cache:
        with _while_ours(db, source):
            db.write("UPDATE sources SET has_baseline = 1, cache = ? WHERE id = ?", cache, source.id)


def finish(
    db: Database, source: Source, polled_at: float, next_poll: float, error: str | None, *, is_ready: bool
) -> None:
    """A poll that an edit or a hint asked for in the meantime stays due."""
    with _while_ours(db, source):
        db.write(
            "UPDATE sources SET poller = NULL, polled_at = ?, error = ?, failures = ?, ready = ready OR ?,"
            " next_poll = CASE next_poll WHEN ? THEN ? ELSE next_poll END WHERE id = ?",
            *(polled_at, error, source.failures + 1 if error else 0, is_ready),
            *(source.next_poll, next_poll, source.id),
        )


def make_due(db: Database, source_ids: Collection[int], now: float) -> None:
    db.write_many(
        "UPDATE sources SET next_poll = ? WHERE id = ? AND next_poll IS NOT NULL",
        [(now, source_id) for source_id in source_ids],
    )


def live_files(db: Database) -> list[tuple[int, str]]:
    """The id and signature of each `files` source that is being polled. The signature is its paths, as JSON."""
    return db.rows(
        "SELECT id, signature FROM sources WHERE trigger = 'files' AND next_poll IS NOT NULL ORDER BY id"
    )
