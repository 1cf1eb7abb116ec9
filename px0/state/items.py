"""New items and files, queued until a run that has them succeeds or defers."""

from px0.state.database import Database


def are_waiting(db: Database, workflow: str) -> bool:
    return bool(db.value("SELECT 1 FROM items WHERE workflow = ? AND run IS NULL LIMIT 1", workflow))


def bind(db: Database, workflow: str, run_id: str) -> int:
    """Give a run all that wait, and return how many."""
    return db.write("UPDATE items SET run = ? WHERE workflow = ? AND run IS NULL", run_id, workflow)


def as_json(db: Database, workflow: str, run_id: str | None) -> str:
    """The items of a run, oldest first; with None, those that wait."""
    rows = db.rows("SELECT item FROM items WHERE workflow = ? AND run IS ? ORDER BY seq", workflow, run_id)
    return "[" + ", ".join(item for (item,) in rows) + "]"


def consume(db: Database, workflow: str, run_id: str) -> None:
    db.write("DELETE FROM items WHERE workflow = ? AND run = ?", workflow, run_id)


def release(db: Database, workflow: str, run_id: str) -> None:
    """Queue a run's items again, but for files that changed while it had them and so wait already."""
    waiting = "SELECT item FROM items WHERE workflow = ?1 AND run IS NULL"
    db.write(f"DELETE FROM items WHERE workflow = ?1 AND run = ?2 AND item IN ({waiting})", workflow, run_id)
    db.write("UPDATE items SET run = NULL WHERE workflow = ? AND run = ?", workflow, run_id)
