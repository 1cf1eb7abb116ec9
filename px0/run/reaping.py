"""Noticing runs whose supervisor is gone."""

from px0.clock import Moment
from px0.run import liveness, runfiles
from px0.run.outcome import Result, settle
from px0.state import runs
from px0.state.database import Database
from px0.state.runs import Plan, Run, Status


def reap(db: Database, moment: Moment) -> list[Run]:
    """Record them as interrupted, and return them. Such a run is never started again by itself."""
    interrupted = []
    with db.transaction():
        for run in runs.active(db):
            if run.status == Status.RUNNING and liveness.is_supervised(db.store, run.id):
                continue
            if (plan := runs.plan_of(db, run.id)) is None:
                continue
            if run.status == Status.INTERRUPTED:
                _watch_orphan(db, run, plan, moment)
            elif run.status == Status.RUNNING or plan["boot"] != moment.boot:
                _interrupt(db, run, plan, moment)
                interrupted.append(run)
    return interrupted


def _interrupt(db: Database, run: Run, plan: Plan, moment: Moment) -> None:
    if plan["boot"] == moment.boot:
        cause = "its supervisor was killed"
    elif run.status == Status.RUNNING:
        cause = "the machine went down"
    else:
        # The step to `running` is not synced, so after a power cut nobody knows whether it had started.
        cause = "the machine went down just as it was starting"
    kept_plan = db.value("SELECT plan FROM runs WHERE id = ?", run.id)
    settle(db, run, plan, Result(Status.INTERRUPTED, f"was interrupted: {cause}"), moment.wall)
    # It stays open while its job lives, so that overlap and the timeout still hold.
    runs.update(db, run.id, open=1, plan=kept_plan)
    _watch_orphan(db, run, plan, moment)


def _watch_orphan(db: Database, run: Run, plan: Plan, moment: Moment) -> None:
    job = liveness.living_job(db.store, run.id)
    if job is None:
        runs.update(db, run.id, open=0, plan=None)
        runfiles.clear(db.store, run.id)
    elif plan["timeout"] and moment.awake - job.started.awake > plan["timeout"]:
        liveness.end_orphan(db.store, run.id)
