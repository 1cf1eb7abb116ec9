"""What a workflow remembers from run to run."""

from typing import NamedTuple

from px0.state.database import Database


class Memory(NamedTuple):
    last_started_at: float | None = None
    last_version: str | None = None
    failures: int = 0
    """In a row."""
    failed_run: str | None = None
    alerted_at: float | None = None
    pausing: bool = False
    """`pause_after` is reached, and the workflow has not been seen paused yet."""
    stuck_alerted: bool = False
    broken_alerted: bool = False
    succeeded_at: float | None = None
    success_version: str | None = None
    attention_run: str | None = None
    since_time: float | None = None
    since_commit: str | None = None
    carry: bytes | None = None
    session: str | None = None
    skips_left: int = 0
    skips_from: float | None = None
    boot: str | None = None


def recall(db: Database, workflow: str) -> Memory:
    row = db.row(f"SELECT {', '.join(Memory._fields)} FROM memory WHERE workflow = ?", workflow)
    return Memory._make(row) if row else Memory()


def remember(db: Database, workflow: str, **columns: object) -> None:
    db.write(
        f"INSERT INTO memory (workflow, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})"
        f" ON CONFLICT DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in columns)}",
        workflow,
        *columns.values(),
    )
