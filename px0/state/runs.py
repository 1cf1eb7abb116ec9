"""Fires and their runs: one row from the claim to the end."""

import json
import os
from enum import StrEnum
from typing import Any, NamedTuple, NotRequired, TypedDict

from px0.state.database import Database, assignments


class Cause(StrEnum):
    """What fired it: a run's `trigger`."""

    SCHEDULE = "schedule"
    WATCH = "watch"
    FILES = "files"
    AFTER = "after"
    START = "start"
    WAKEUP = "wakeup"
    MANUAL = "manual"


class Status(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"
    DEFERRED = "deferred"
    SKIPPED = "skipped"


FAILURES = (Status.FAILED, Status.TIMEOUT, Status.INTERRUPTED)
UNFINISHED = (Status.PENDING, Status.RUNNING)
IS_FAILURE = "(status = 'failed' OR status = 'timeout' OR status = 'interrupted')"
"""Word for word the condition of the index runs_failed."""


class Reason(StrEnum):
    """Why a fire is held or was not run. A gate's reason is its key."""

    CATCHUP = "catchup"
    MAX_LATE = "max_late"
    OVERLAP = "overlap"
    HOURS = "hours"
    NOT_BEFORE = "not_before"
    BUDGET = "budget"
    REQUIRES = "requires"
    CHECK = "check"
    LOCK_GROUP = "lock_group"
    AC_POWER = "ac_power"
    NETWORK = "network"
    HOSTS = "hosts"
    COOLING_DOWN = "cooling_down"
    WAKING = "waking"
    LATE_QUEUE = "max_late_parallel"
    SKIP = "skip"
    PAUSED = "paused"
    COMPLETED = "completed"
    INVALID = "invalid"
    REMOVED = "removed"
    NO_ITEMS = "no_items"
    REPLACED = "replaced"
    USER = "user"


class Attempt(TypedDict):
    started_at: float
    ended_at: float
    status: str
    exit_code: int | None
    detail: str | None


class Notes(TypedDict, total=False):
    """The parts of a record that nothing searches by."""

    timing: str
    """The trigger as it stood when this fired."""
    missed_since: float
    merged_at: float
    gated: bool
    """A manual run that obeys the gates."""
    rerun_of: str
    held: str
    """The last thing that it waited for."""
    items: int
    attempts: list[Attempt]
    retry_at: float
    body: str
    notes: str
    attention: bool
    denied: list[str]
    output: str
    success_version: str
    """The version that had last succeeded, if this ran another."""


class Upstream(TypedDict):
    """The run that a hook or an `after` workflow follows."""

    id: str
    workflow: str
    status: str
    exit_code: int | None
    summary: str | None
    output_file: str


class Plan(TypedDict):
    """All that a supervisor needs, fixed when the fire is let through."""

    run: str
    workflow: str
    trigger: str
    due_at: float
    late: bool
    missed: int
    zone: str
    boot: str
    signature: str | None
    spec: str
    """The workflow as JSON, for px0's own action commands."""
    argv: list[str]
    stdin: str | None
    workdir: str
    env: dict[str, str]
    secrets: list[str]
    prepare: list[str] | None
    """A command to run first, which prints a `Preparation`."""
    timeout: float | None
    stuck_after: float | None
    max_attempts: int | None
    """None: as many as fit in `retry_for`."""
    retry_for: float | None
    backoff: list[float]
    log: str
    log_limit: int
    alerts: bool
    on_success: list[str]
    on_failure: list[str]
    """The kinds of delivery that follow."""
    pause_after: int | None
    once: bool
    upstream: NotRequired[Upstream]
    items_from: NotRequired[str]
    given: NotRequired[tuple[float | None, str | None, str]]
    """For its hooks: the since-time, since-commit and carry (in hex) from before it ended."""


class Run(NamedTuple):
    seq: int
    id: str
    workflow: str
    trigger: str
    occurrence: int | str
    status: str
    reason: str | None
    detail: str | None
    due_at: float
    claimed_at: float
    started_at: float | None
    ended_at: float | None
    late: bool
    missed: int
    attempts: int
    exit_code: int | None
    summary: str | None
    version: str | None
    log: str | None
    lock_group: str | None
    stuck: bool
    busy: float
    cost: float | None
    notes_json: str
    open: bool
    has_plan: bool

    @classmethod
    def imagined(cls, workflow: str, now: float) -> "Run":
        """A manual run that is only being talked about."""
        blank: dict[str, Any] = dict.fromkeys(cls._fields)
        known: dict[str, Any] = {
            "id": "dry-run",
            "workflow": workflow,
            "trigger": Cause.MANUAL,
            "due_at": now,
            "missed": 0,
        }
        return cls(**blank | known)._replace(notes_json="{}")

    @property
    def notes(self) -> Notes:
        notes: Notes = json.loads(self.notes_json)
        return notes

    @property
    def is_held(self) -> bool:
        return self.status == Status.PENDING and not self.has_plan


_COLUMNS = ", ".join(Run._fields[:-3]) + ", notes, open, plan IS NOT NULL"


def select(db: Database, condition: str, *parameters: object) -> list[Run]:
    return list(map(Run._make, db.rows(f"SELECT {_COLUMNS} FROM runs WHERE {condition}", *parameters)))


def get(db: Database, run_id: str) -> Run | None:
    return next(iter(select(db, "id = ?", run_id)), None)


def latest(db: Database, workflow: str, condition: str = "1") -> Run | None:
    return next(iter(select(db, f"workflow = ? AND {condition} ORDER BY seq DESC LIMIT 1", workflow)), None)


def open_runs(db: Database, condition: str = "1", *parameters: object) -> list[Run]:
    """Oldest first. Sorted here, as ORDER BY would tempt SQLite to walk the whole table."""
    return sorted(select(db, f"open AND {condition}", *parameters))


def open_runs_of(db: Database, workflow: str) -> list[Run]:
    sql = f"SELECT {_COLUMNS} FROM runs INDEXED BY runs_open_by_workflow WHERE open AND workflow = ?"
    return sorted(map(Run._make, db.rows(sql, workflow)))


def active(db: Database) -> list[Run]:
    """Those that have a process, or are about to."""
    return open_runs(db, "reason IS NOT ? AND plan IS NOT NULL", Reason.LATE_QUEUE)


def plan_of(db: Database, run_id: str) -> Plan | None:
    text = db.value("SELECT plan FROM runs WHERE id = ?", run_id)
    plan: Plan | None = json.loads(text) if text else None
    return plan


def claim(db: Database, workflow: str, cause: Cause, occurrence: int | str, **columns: object) -> str | None:
    """Record a fire as pending, and return its run's id; None if that occurrence has a row already."""
    run_id = os.urandom(6).hex()
    values = {"id": run_id, "workflow": workflow, "trigger": cause, "occurrence": occurrence, **columns}
    added = db.write(
        f"INSERT INTO runs (status, open, {', '.join(values)}) VALUES ('pending', 1{', ?' * len(values)})"
        " ON CONFLICT (workflow, trigger, occurrence) DO NOTHING",
        *values.values(),
    )
    return run_id if added else None


def update(db: Database, run_id: str, notes: Notes | None = None, **columns: Any) -> None:
    """`notes` are merged into those that the run has."""
    changes = [assignments(columns)] if columns else []
    values = list(columns.values())
    if notes:
        changes.append("notes = json_patch(notes, ?)")
        values.append(json.dumps(notes))
    db.write(f"UPDATE runs SET {', '.join(changes)} WHERE id = ?", *values, run_id)


def close(db: Database, run_id: str, status: Status, reason: Reason, detail: str, now: float) -> None:
    """End a fire that never started."""
    update(db, run_id, status=status, reason=reason, detail=detail, ended_at=now, open=0, plan=None)


def add_cost(db: Database, run_id: str, dollars: float) -> None:
    db.write("UPDATE runs SET cost = coalesce(cost, 0) + ? WHERE id = ?", dollars, run_id)
