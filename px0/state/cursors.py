"""How far each triggered workflow has been dealt with."""

from typing import NamedTuple

from px0.state.database import Database


class CursorRow(NamedTuple):
    workflow: str
    signature: str
    active: bool
    since: float
    anchor: float
    real: float
    wall: float
    due_at: float | None = None
    on_start: bool = False
    on_wakeup: bool = False
    done: bool = False
    completed_at: float | None = None


_COLUMNS = ", ".join(CursorRow._fields)


def select(db: Database, condition: str, *parameters: object) -> list[CursorRow]:
    return list(
        map(CursorRow._make, db.rows(f"SELECT {_COLUMNS} FROM cursors WHERE {condition}", *parameters))
    )


def get(db: Database, workflow: str) -> CursorRow | None:
    return next(iter(select(db, "workflow = ?", workflow)), None)


def save(db: Database, row: CursorRow) -> None:
    db.write(f"REPLACE INTO cursors ({_COLUMNS}) VALUES ({', '.join('?' * len(row))})", *row)


def next_due(db: Database) -> float | None:
    due: float | None = db.value("SELECT min(due_at) FROM cursors WHERE due_at IS NOT NULL")
    return due
