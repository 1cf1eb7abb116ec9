"""The state's cache of workflows/, so that nothing parses a file that has not changed."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

import msgspec

from px0 import __version__
from px0.errors import RefusedError
from px0.locks import locked
from px0.problems import Problem
from px0.state.database import Database
from px0.workflow import folder

if TYPE_CHECKING:
    from px0.workflow.model import Workflow

INVALID = "(problems IS NOT NULL OR cycle IS NOT NULL)"
"""Word for word the condition of the index catalog_invalid."""
_SETTLED_AFTER = 2.0
"""A file can change again within its timestamps' resolution, so a stamp younger than this is not trusted."""
_BATCH = 200
_GONE_AFTER = 60.0


class Entry(NamedTuple):
    """`spec` and what is derived from it are those of the last valid version."""

    id: str
    file: str | None
    version: str
    changed_at: float
    problems_json: str | None
    cycle: str | None
    absent_since: float | None
    enabled: bool
    signature: str | None
    timing: str
    spec: str | None

    @property
    def is_usable(self) -> bool:
        return self.file is not None and self.problems_json is None and self.cycle is None

    def is_gone(self, now: float) -> bool:
        """For good: an editor or a checkout can take a file away for a moment."""
        return self.file is None and abs(now - (self.absent_since or 0)) >= _GONE_AFTER

    @property
    def problems(self) -> list[Problem]:
        return msgspec.json.decode(self.problems_json or self.cycle or "[]", type=list[Problem])

    @property
    def workflow(self) -> "Workflow | None":
        return decode_spec(self.spec) if self.spec else None


@lru_cache(maxsize=512)
def decode_spec(spec: str) -> "Workflow":
    from px0.workflow.model import Workflow

    return msgspec.json.decode(spec, type=Workflow)


def select(db: Database, condition: str, *parameters: object) -> list[Entry]:
    columns = ", ".join(Entry._fields).replace("_json", "")
    return list(map(Entry._make, db.rows(f"SELECT {columns} FROM catalog WHERE {condition}", *parameters)))


def get(db: Database, workflow_id: str) -> Entry | None:
    return next(iter(select(db, "id = ?", workflow_id)), None)


@contextmanager
def isolating(db: Database, workflow_id: str, now: float) -> Iterator[None]:
    """A fault of px0's own in the block makes that workflow invalid, and spares the tick and the others."""
    try:
        yield
    except (sqlite3.Error, OSError, MemoryError):
        raise  # The machine's trouble, and not this workflow's.
    except Exception as error:
        from px0 import journal

        journal.record_crash(db.store, "error", error)
        file = db.value("SELECT file FROM catalog WHERE id = ?", workflow_id) or workflow_id
        message = f"could not be fired, by a fault in px0: {type(error).__name__}; an edit has it tried again"
        db.write(
            "UPDATE catalog SET problems = ?, absent_since = ?, dirty = 1 WHERE id = ?",
            *(msgspec.json.encode([Problem(file, 1, "", message)]).decode(), now, workflow_id),
        )
        db.write("UPDATE cursors SET due_at = NULL WHERE workflow = ?", workflow_id)


def refresh(db: Database, host: str, now: float) -> None:
    """Bring the cache in step with the whole folder."""
    names = folder.names_in(db.store.workflows)
    # Most looks find nothing new, and one stamp of the whole folder says so at the price of the stats alone.
    whole, _ = _stamp(db, names, host)
    if whole == db.get("folder"):
        return
    groups = folder.group(names)
    if len(groups) > folder.MAX_WORKFLOWS:
        raise RefusedError(
            f"{db.store.workflows} holds {len(groups):,} workflows; the limit is {folder.MAX_WORKFLOWS:,}"
        )
    with locked(db.store.locks / "catalog"):
        known = dict(db.rows("SELECT id, stamp FROM catalog WHERE file IS NOT NULL"))
        gone: dict[str, list[str]] = {workflow_id: [] for workflow_id in known.keys() - groups.keys()}
        if _update(db, groups | gone, known, host, now):
            db.put("folder", whole)


def refresh_some(db: Database, workflow_ids: Iterable[str], host: str, now: float) -> None:
    """Bring only these in step, in a time that does not depend on the size of the store."""
    stale, known = {}, {}
    for workflow_id in workflow_ids:
        names = folder.names_of(db.store.workflows, workflow_id)
        stamp = db.value("SELECT stamp FROM catalog WHERE id = ? AND file IS NOT NULL", workflow_id)
        if stamp != (_stamp(db, names, host)[0] if names else None):
            stale[workflow_id], known[workflow_id] = names, stamp
    if stale:
        with locked(db.store.locks / "catalog"):
            _update(db, stale, known, host, now)


def _stamp(db: Database, names: list[str], host: str) -> tuple[str, float]:
    """What changes whenever one of these files does, and the time of the latest change."""
    mixed = latest = 0
    prefix = f"{db.store.workflows}/"
    for name in names:
        try:
            file = os.stat(prefix + name)
        except OSError:
            mixed = hash((mixed,))
            continue
        mixed = hash((mixed, file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns))
        if file.st_ctime_ns > latest:
            latest = file.st_ctime_ns
    return f"{mixed:x}.{crc32(os.fsencode('/'.join([__version__, host, *names]))):x}", latest / 1e9


def _update(db: Database, groups: dict[str, list[str]], known: dict[str, str], host: str, now: float) -> bool:
    """Returns whether every stamp can be trusted."""
    stale = []
    for workflow_id, names in groups.items():
        # Stat before reading: a change in between then shows as a stale stamp, not as a stale workflow.
        stamp, changed_at = _stamp(db, names, host)
        if not names or stamp != known.get(workflow_id):
            is_settled = not names or abs(now - changed_at) >= _SETTLED_AFTER
            stale.append((workflow_id, names, stamp if is_settled else "", changed_at))
    if not stale:
        return True
    from px0.workflow import indexing

    for start in range(0, len(stale), _BATCH):
        readings = [
            (indexing.read(db, workflow_id, names, host), stamp, changed_at)
            for workflow_id, names, stamp, changed_at in stale[start : start + _BATCH]
        ]
        with db.transaction():
            db.put("folder", None)
            for reading, stamp, changed_at in readings:
                indexing.store(db, reading, stamp, changed_at, now)
            # With the last stamps, which would otherwise hide after a crash that this is still to do.
            if start + _BATCH >= len(stale):
                indexing.mark_cycles(db, now)
    return all(stamp for _, _, stamp, _ in stale)
