"""Is anything wrong? Each problem comes with the command that mends it."""

import shlex
import sqlite3
import time
from collections.abc import Callable, Iterator
from enum import StrEnum

import msgspec

from px0 import __version__
from px0.clock import iso_or_none
from px0.daemon import presence, recovery
from px0.durations import DAY, WEEK, seconds, spell
from px0.failures import LOW_SPACE, explain, free_space
from px0.ops import runs as records
from px0.ops.access import Access
from px0.phrasing import counted
from px0.state import installation, runs, ticks
from px0.state.deliveries import Kind
from px0.state.runs import FAILURES, Cause, Reason, Status
from px0.workflow import catalog


class Level(StrEnum):
    PROBLEM = "problem"
    NOTE = "note"


class Topic(StrEnum):
    DAEMON = "daemon"
    STATE = "state"
    DISK = "disk"
    CONFIG = "config"
    INVALID = "invalid"
    FAILING = "failing"
    PAUSED = "paused"
    MISSED = "missed"
    ORPHAN = "orphan"
    STUCK = "stuck"
    HELD = "held"
    RETRYING = "retrying"
    ATTENTION = "attention"
    SOURCE = "source"
    DELIVERY = "delivery"
    NIGHTLY = "nightly"
    UPDATE = "update"


class Notice(msgspec.Struct):
    kind: Topic
    workflow: str | None
    message: str
    remedy: str
    """A command."""
    run: str | None = None
    level: Level = Level.PROBLEM


class Overview(msgspec.Struct):
    ok: bool
    ticking: bool
    pid: int | None
    last_tick: str | None
    workflows: int
    paused: int
    running: int
    next_fire: str | None
    next_workflow: str | None
    problems: list[Notice]
    notes: list[Notice]


def _command(verb: str, workflow_id: str) -> str:
    return f"px0 workflows {verb} {shlex.quote(workflow_id)}"


def is_ticking(access: Access) -> bool:
    """By awake time, so that opening the lid raises no alarm."""
    quiet_for, daemon = ticks.awake_since_last_tick(access.db), access.config.daemon
    if presence.find(access.store):
        return quiet_for < seconds(daemon.tick) + seconds(daemon.late_after)
    # With no daemon, an outside scheduler may be at work.
    return quiet_for < seconds(daemon.late_after) and access.db.get("ticked_from_outside", False)


def _daemon(access: Access) -> Iterator[Notice]:
    daemon, last = presence.find(access.store), ticks.last_tick(access.db)
    if not is_ticking(access):
        since = (
            f"the last tick was {spell(abs(time.time() - last))} ago"
            if last
            else "px0 has not ticked here yet"
        )
        if daemon:
            yield Notice(Topic.DAEMON, None, f"the daemon is up, but {since}", "px0 daemon logs")
        else:
            remedy = "px0 daemon start" if last or installation.read(access.store) else "px0 daemon install"
            yield Notice(Topic.DAEMON, None, f"the daemon is not running, so nothing fires: {since}", remedy)
    if daemon and daemon.version != __version__:
        message = f"the daemon is version {daemon.version}, and this command {__version__}"
        yield Notice(Topic.DAEMON, None, message, "px0 daemon restart")


def _state(access: Access) -> Iterator[Notice]:
    if (free := free_space(access.store)) is not None and free < LOW_SPACE:
        yield _disk_notice(access, sqlite3.OperationalError())
    if news := recovery.recent_news(access.db):
        yield Notice(Topic.STATE, None, news, "px0 doctor")


def _disk_notice(access: Access, error: Exception) -> Notice:
    return Notice(
        Topic.DISK, None, explain(error, access.store), f"df -h {shlex.quote(str(access.store.state))}"
    )


def _files(access: Access) -> Iterator[Notice]:
    for problem in access.config_problems[:1]:
        yield Notice(
            Topic.CONFIG, None, f"{problem} (the last valid settings stay in force)", "px0 workflows validate"
        )
    for entry in catalog.select(access.db, f"{catalog.INVALID} AND file IS NOT NULL"):
        yield Notice(Topic.INVALID, entry.id, str(entry.problems[0]), _command("validate", entry.id))


def _failing(access: Access) -> Iterator[Notice]:
    for workflow, failures, run_id, enabled, pausing in access.db.rows(
        "SELECT workflow, failures, failed_run, enabled, pausing FROM memory JOIN catalog ON id = workflow"
        " WHERE failures AND file IS NOT NULL"
    ):
        run = runs.get(access.db, run_id)
        streak = f" ({failures} failures in a row)" if failures > 1 else ""
        message = f"its last run {run.detail if run else 'failed'}{streak}"
        if (last := runs.latest(access.db, workflow)) and last.reason == Reason.COOLING_DOWN:
            message += ", so it is cooling down: it fires at most hourly"
        if enabled:
            yield Notice(Topic.FAILING, workflow, message, f"px0 runs why {run_id}", run_id)
        elif pausing:
            yield Notice(
                Topic.PAUSED, workflow, f"{message}, so it is paused", _command("resume", workflow), run_id
            )


def _one_time(access: Access) -> Iterator[Notice]:
    """An `at` has no next fire to make up for this one."""
    for (workflow,) in access.db.rows(
        "SELECT id FROM cursors JOIN catalog ON id = cursors.workflow LEFT JOIN memory ON id = memory.workflow"
        " WHERE completed_at IS NOT NULL AND file IS NOT NULL AND enabled"
        " AND json_extract(spec, '$.trigger.at') IS NOT NULL"
        " AND coalesce(succeeded_at, 0) < since AND NOT coalesce(failures, 0)"
    ):
        run = runs.latest(access.db, workflow)
        if run is None:
            yield Notice(
                Topic.MISSED,
                workflow,
                "its one time has passed, with no record of a run",
                _command("run", workflow),
            )
        elif not run.open and run.status not in FAILURES and run.reason != Reason.USER:
            message = f"its one fire ended as {run.status}" + (f": {run.detail}" if run.detail else "")
            yield Notice(Topic.MISSED, workflow, message, _command("run", workflow), run.id)


def _open_runs(access: Access) -> Iterator[Notice]:
    now = time.time()
    for run in runs.open_runs(access.db, "reason IS NOT ?", Reason.LATE_QUEUE):
        age, cancel = spell(abs(now - (run.started_at or run.claimed_at))), f"px0 runs cancel {run.id}"
        if run.status == Status.INTERRUPTED:
            yield Notice(Topic.ORPHAN, run.workflow, "its job goes on without a supervisor", cancel, run.id)
        elif run.stuck:
            yield Notice(
                Topic.STUCK,
                run.workflow,
                f"run {run.id} is stuck: it has been going for {age}",
                cancel,
                run.id,
            )
        elif run.is_held:
            level = Level.PROBLEM if now - run.claimed_at > DAY else Level.NOTE
            yield Notice(
                Topic.HELD,
                run.workflow,
                f"held for {age}: {run.detail}",
                f"px0 runs why {run.id}",
                run.id,
                level,
            )
        elif run.notes.get("retry_at"):
            message = f"attempt {run.attempts} {run.notes['attempts'][-1]['detail']}; it will be tried again"
            level = Level.PROBLEM if now - run.claimed_at > 600 else Level.NOTE
            yield Notice(Topic.RETRYING, run.workflow, message, f"px0 runs why {run.id}", run.id, level)


def _attention(access: Access) -> Iterator[Notice]:
    for workflow, run_id, summary in access.db.rows(
        "SELECT memory.workflow, runs.id, summary FROM memory JOIN runs ON runs.id = attention_run"
        " JOIN catalog ON catalog.id = memory.workflow WHERE attention_run IS NOT NULL AND file IS NOT NULL"
    ):
        yield Notice(
            Topic.ATTENTION,
            workflow,
            summary or "its last run asks for attention",
            f"px0 runs show {run_id}",
            run_id,
        )


def _sources(access: Access) -> Iterator[Notice]:
    for workflow, trigger, failures, error in access.db.rows(
        "SELECT workflow, trigger, failures, error FROM sources WHERE failures AND next_poll IS NOT NULL"
    ):
        message = f"its {trigger} source has failed {counted(failures, 'time')}: {error}"
        remedy = (
            f"px0 tools call --workflow {shlex.quote(workflow)}"
            if trigger == Cause.WATCH
            else _command("show", workflow)
        )
        yield Notice(Topic.SOURCE, workflow, message, remedy)


def _deliveries(access: Access) -> Iterator[Notice]:
    """The newest of each kind and workflow, if that one failed."""
    for workflow, kind, run_id, error, next_at in access.db.rows(
        "SELECT workflow, kind, run, error, next_at FROM deliveries AS failed"
        " WHERE error IS NOT NULL AND created_at > ? AND NOT EXISTS (SELECT 1 FROM deliveries"
        " WHERE workflow IS failed.workflow AND kind = failed.kind AND id > failed.id AND tries)",
        time.time() - WEEK,
    ):
        what = "an alert could not be delivered" if kind == Kind.ALERT else f"its {kind} failed"
        remedy = "px0 doctor" if kind == Kind.ALERT else f"px0 runs why {run_id}"
        yield Notice(
            Topic.DELIVERY,
            workflow,
            f"{what}: {error}" + ("; px0 keeps trying" if next_at else ""),
            remedy,
            run_id,
        )


def _housekeeping(access: Access) -> Iterator[Notice]:
    for step in access.db.get("nightly_report", {}).get("steps", ()):
        if step["status"] == "failed":
            message = f"the nightly step {step['name']} failed: {step['detail']}"
            yield Notice(Topic.NIGHTLY, None, message, f"px0 nightly run --step {step['name']}")
    update = access.db.get("update", {})
    if access.config.update.check and update.get("newer_than") == __version__:
        yield Notice(Topic.UPDATE, None, f"px0 {update['latest']} is out", "px0 update", level=Level.NOTE)


_LOOKS: tuple[Callable[[Access], Iterator[Notice]], ...] = (
    *(_state, _daemon, _files, _failing, _one_time, _open_runs),
    *(_attention, _sources, _deliveries, _housekeeping),
)


def overview(access: Access) -> Overview:
    db, notices = access.db, []
    try:
        access.refresh()
        records.notice_deaths(access)
    except sqlite3.OperationalError as error:
        notices.append(_disk_notice(access, error))
    notices += [notice for look in _LOOKS for notice in look(access) if notice not in notices[:1]]
    problems = [notice for notice in notices if notice.level is Level.PROBLEM]
    total, paused = db.row(
        "SELECT count(*), total(NOT enabled AND problems IS NULL) FROM catalog WHERE file IS NOT NULL"
    )
    next_workflow, next_fire = db.row(
        "SELECT workflow, min(due_at) FROM cursors WHERE due_at > ?", time.time()
    )
    daemon = presence.find(access.store)
    return Overview(
        ok=not problems,
        ticking=is_ticking(access),
        pid=daemon.pid if daemon else None,
        last_tick=iso_or_none(ticks.last_tick(db)),
        workflows=total,
        paused=int(paused),
        running=db.value("SELECT count(*) FROM runs WHERE open AND status = ?", Status.RUNNING),
        next_fire=iso_or_none(next_fire),
        next_workflow=next_workflow,
        problems=problems,
        notes=[notice for notice in notices if notice.level is Level.NOTE],
    )
