"""A connection to the state."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from px0.errors import RefusedError
from px0.files import open_private
from px0.locks import holding
from px0.state import schema
from px0.store import Store


class Database:
    """For one thread. Opening creates the file, or migrates it."""

    def __init__(self, store: Store, *, durable: bool = True) -> None:
        """`durable=False` spares the disk: a power cut may then undo its last commits, a crash never."""
        self.store = store
        # Only recovery may replace a lost state: opening an empty file deletes the log of those who have it open.
        if (store.state / "generation").exists() and not (
            store.database.exists() and store.database.stat().st_size
        ):
            raise sqlite3.OperationalError("it was deleted or emptied")
        # SQLite makes rival writers poll, with sleeps of up to 100 ms; a flock hands over at once.
        self._turn = open_private(store.locks / "write", os.O_RDWR)
        try:
            # Closing any descriptor of the file would drop the locks of this process's other connections.
            if not os.path.exists(store.database):
                with holding(self._turn):
                    if not os.path.exists(store.database):
                        os.close(open_private(store.database, os.O_RDWR))
            self.connection = sqlite3.connect(store.database, timeout=30, isolation_level=None)
        except BaseException:
            os.close(self._turn)
            raise
        try:
            self.inode = os.stat(store.database).st_ino
            self.connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 8388608"
                if durable
                else "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0"
            )
            if self.value("PRAGMA user_version") != schema.VERSION:
                self._migrate()
        except BaseException:
            self.close()
            raise

    def _migrate(self) -> None:
        with holding(self._turn):
            found = self.value("PRAGMA user_version")
            if found > schema.VERSION:
                raise RefusedError(
                    f"{self.store.database} was written by a newer px0 (format {found}; this one reads "
                    f"up to {schema.VERSION}); upgrade px0"
                )
            self.connection.execute("PRAGMA journal_mode = WAL")
            for version, script in enumerate(schema.MIGRATIONS[found:], found + 1):
                self.connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {version}; COMMIT")

    def close(self) -> None:
        self.connection.close()
        os.close(self._turn)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing; joins one that is under way. Fires wait for it, so keep it to milliseconds."""
        if self.connection.in_transaction:
            yield
            return
        with holding(self._turn):
            self.connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.connection.commit()
            except BaseException:
                self.connection.rollback()
                raise

    def write(self, sql: str, *parameters: object) -> int:
        """Returns how many rows changed."""
        if self.connection.in_transaction:
            return self.connection.execute(sql, parameters).rowcount
        with self.transaction():
            return self.write(sql, *parameters)

    def write_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self.connection.executemany(sql, rows)

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.connection.execute(sql, parameters).fetchall()

    def row(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0] if rows else None

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.row(sql, *parameters)
        return row[0] if row else None

    def get(self, key: str, default: Any = None) -> Any:
        """A JSON value that belongs to the store as a whole."""
        text = self.value("SELECT value FROM meta WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def put(self, key: str, value: object) -> None:
        self.write("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, json.dumps(value))


def assignments(columns: Iterable[str]) -> str:
    return ", ".join(f"{column} = ?" for column in columns)
