"""The index's own SQLite file. It holds nothing that the notes cannot give again."""

import json
import os
import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from px0.brain.words import TOKENIZER
from px0.errors import Px0Error
from px0.files import open_private, write_atomically
from px0.store import Store

# Rows leave `words` by being folded again, so another Unicode version is another format.
_FORMAT = f"1 {unicodedata.unidata_version}"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE notes (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, stamp TEXT NOT NULL, digest BLOB);
CREATE TABLE passages (id INTEGER PRIMARY KEY, note INTEGER NOT NULL, above TEXT, heading TEXT, text TEXT);
CREATE INDEX passages_by_note ON passages (note);
CREATE VIRTUAL TABLE words USING fts5 (above, heading, text, content = '', tokenize = "{TOKENIZER}");
INSERT INTO words (words, rank) VALUES ('hashsize', {8 << 20});
"""
_SEAL = "-seal"
_MACHINE_TROUBLE = (
    sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_CANTOPEN,
)  # fmt: skip


def path_of(store: Store) -> Path:
    return store.state / "brain-index.db"


def connect(store: Store) -> sqlite3.Connection:
    if not path_of(store).exists():
        os.close(open_private(path_of(store), os.O_RDWR))
    return sqlite3.connect(path_of(store), timeout=30)


def create(store: Store, vault: Path) -> None:
    """Put an empty index in the place of whatever is there."""
    for suffix in (_SEAL, "-wal", "-shm", ""):
        Path(f"{path_of(store)}{suffix}").unlink(missing_ok=True)
    with closing(connect(store)) as db:
        db.executescript(_SCHEMA)
        put(db, "made_for", [_FORMAT, str(vault)])
        db.commit()


@contextmanager
def writing(store: Store) -> Iterator[sqlite3.Connection]:
    """Afterwards the file's size and time are noted: SQLite reads much damage as merely no match."""
    seal = Path(f"{path_of(store)}{_SEAL}")
    seal.unlink(missing_ok=True)
    with closing(connect(store)) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        yield db
        is_busy = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    if not is_busy:
        write_atomically(seal, _size_and_time(store))


def is_untouched(store: Store) -> bool:
    """Whether nothing but px0 has written to it. With no seal, px0 is writing or was killed at it."""
    seal = None
    with suppress(FileNotFoundError):
        seal = Path(f"{path_of(store)}{_SEAL}").read_bytes()
        return seal == _size_and_time(store)
    return seal is None


def _size_and_time(store: Store) -> bytes:
    status = path_of(store).stat()
    return f"{status.st_size} {status.st_mtime_ns}".encode()


def is_for(db: sqlite3.Connection, vault: Path) -> bool:
    has_tables = db.execute("SELECT 1 FROM sqlite_master").fetchone()
    return bool(has_tables and get(db, "made_for") == [_FORMAT, str(vault)])


def get(db: sqlite3.Connection, key: str) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ? AND json_valid(value)", (key,)).fetchone()
    return json.loads(row[0]) if row else None


def put(db: sqlite3.Connection, key: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))


def raise_unless_damage(store: Store, error: sqlite3.Error) -> None:
    """Damage shows as all sorts of error, so any that is not the machine's calls for a new index."""
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in _MACHINE_TROUBLE:
        raise unusable(store, error) from None


def unusable(store: Store, error: sqlite3.Error) -> Px0Error:
    """No sqlite3.Error may leave the brain: callers would take it for damage to the state."""
    return Px0Error(f"cannot use the brain's index {path_of(store)}: {error}; it is safe to delete")
