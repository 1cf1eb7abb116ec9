"""The alerts that no run's end gives rise to: stuck runs, broken files, and the daily reminder."""

from collections.abc import Iterator

from px0.clock import Moment
from px0.durations import DAY, spell
from px0.problems import Problem
from px0.run import liveness
from px0.run.outcome import count_failures
from px0.state import deliveries, runs
from px0.state.database import Database
from px0.state.memory import recall, remember
from px0.state.runs import Run, Status
from px0.workflow import catalog

BROKEN_GRACE = 30.0
"""A file is often broken for a moment while it is being edited."""


def on_stuck_runs(db: Database, overrun: list[Run], moment: Moment) -> Iterator[Run]:
    """Marks and yields the commands with no timeout that have just become stuck."""
    overrun_ids = {run.id for run in overrun}
    for run_id, started_at, stuck_after, alerts in db.rows(
        "SELECT id, started_at, json_extract(plan, '$.stuck_after'), json_extract(plan, '$.alerts')"
        " FROM runs WHERE open AND reason IS NULL AND status = ? AND NOT stuck",
        Status.RUNNING,
    ):
        if stuck_after is None or (run_id not in overrun_ids and moment.wall - started_at < stuck_after):
            continue
        run, job = runs.get(db, run_id), liveness.last_job(db.store, run_id)
        if run is None or job is None or run.notes.get("retry_at"):
            continue
        awake = moment.awake - job.started.awake
        if run_id not in overrun_ids and awake < stuck_after:
            continue
        runs.update(db, run_id, stuck=1)
        yield run
        if (alerts or run_id in overrun_ids) and not recall(db, run.workflow).stuck_alerted:
            cause = "at its next fire" if run_id in overrun_ids else f"after {spell(awake)}"
            body = f"It is still going {cause}. To end it: `px0 runs cancel {run_id}`."
            deliveries.alert(db, run.workflow, run_id, f"{run.workflow} is stuck", body, moment.wall)
            remember(db, run.workflow, stuck_alerted=True)


def on_broken_files(db: Database, now: float) -> float | None:
    """Returns when the next alert will be due, if nothing is mended."""
    waiting = []
    for entry in catalog.select(
        db,
        f"{catalog.INVALID} AND file IS NOT NULL AND id NOT IN (SELECT workflow FROM memory WHERE broken_alerted)",
    ):
        due_at = (entry.absent_since or 0) + BROKEN_GRACE
        if 0 < due_at - now <= BROKEN_GRACE:
            waiting.append(due_at)
        elif entry.enabled or entry.spec is None:
            deliveries.alert(db, entry.id, None, f"{entry.id} cannot be loaded", str(entry.problems[0]), now)
            remember(db, entry.id, broken_alerted=True)
    for entry in catalog.select(
        db,
        f"id IN (SELECT workflow FROM memory WHERE broken_alerted) AND file IS NOT NULL AND NOT {catalog.INVALID}",
    ):
        deliveries.alert(db, entry.id, None, f"{entry.id} has recovered", "Its file loads again.", now)
        remember(db, entry.id, broken_alerted=False)
    return min(waiting, default=None)


def on_broken_config(db: Database, problems: list[Problem], now: float) -> None:
    since, alerted = db.get("config_broken", (None, False))
    if not problems and since is not None:
        db.write("DELETE FROM meta WHERE key = 'config_broken'")
    elif problems and since is None:
        db.put("config_broken", (now, False))
    elif problems and not alerted and abs(now - since) >= BROKEN_GRACE:
        deliveries.alert(db, None, None, "px0's config cannot be loaded", str(problems[0]), now)
        db.put("config_broken", (since, True))


def remind_of_failures(db: Database, now: float) -> None:
    for workflow, failures, run_id in db.rows(
        "SELECT memory.workflow, failures, failed_run FROM memory"
        " JOIN cursors ON cursors.workflow = memory.workflow JOIN catalog ON id = memory.workflow"
        " WHERE alerted_at <= ? AND failures AND active AND completed_at IS NULL AND file IS NOT NULL",
        now - DAY,
    ):
        body = f"It has had {count_failures(failures)}. See `px0 runs why {run_id}`."
        deliveries.alert(db, workflow, run_id, f"{workflow} is still failing", body, now)
        remember(db, workflow, alerted_at=now)
