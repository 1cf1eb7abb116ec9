"""Putting pending fires to `admit`, and acting on its verdicts. For ticks and manual runs alike."""

import json
import subprocess
from zoneinfo import ZoneInfo

from px0 import chores
from px0.clock import Moment
from px0.config import Config
from px0.run import liveness, plan, probes
from px0.run.admit import Decision, Fire, Situation, Verdict, admit, probes_of
from px0.run.outcome import as_upstream
from px0.run.runfiles import Kept
from px0.state import cursors, items, runs
from px0.state.database import Database
from px0.state.memory import Memory, recall, remember
from px0.state.runs import Cause, Notes, Plan, Reason, Run, Status
from px0.store import Store
from px0.workflow import catalog
from px0.workflow.catalog import Entry
from px0.workflow.model import Workflow
from px0.workflow.timing import zone_of
from px0.workflow.values import Budget
from px0.yamlfile.kinds import listed


def fire_of(run: Run) -> Fire:
    gated = run.trigger != Cause.MANUAL or run.notes.get("gated", False)
    return Fire(Cause(run.trigger), run.due_at, bool(run.late), gated)


def standing(db: Database, entry: Entry | None, fire: Fire, now: float) -> Verdict | None:
    """What the state of the workflow itself says, before any gate."""
    if entry is None or entry.is_gone(now):
        return Verdict(Decision.SKIP, Reason.REMOVED, "its file was removed")
    if entry.file is None:
        return Verdict(Decision.HOLD, Reason.REMOVED, "its file is missing")
    if not entry.is_usable or (workflow := entry.workflow) is None:
        return Verdict(Decision.HOLD, Reason.INVALID, f"its file is broken: {entry.problems[0]}")
    if not fire.gated:
        return None
    if not workflow.enabled:
        return Verdict(Decision.SKIP, Reason.PAUSED, "the workflow is paused")
    if not entry.enabled:
        return Verdict(Decision.SKIP, Reason.HOSTS, f"it is for {', '.join(listed(workflow.when.hosts))}")
    if workflow.trigger.once and (cursor := cursors.get(db, entry.id)) and cursor.done:
        return Verdict(Decision.SKIP, Reason.COMPLETED, "it has succeeded once already")
    return None


class Dispatcher:
    """For one transaction. Once that is committed, launch `started` and stop `replaced`."""

    def __init__(
        self, db: Database, config: Config, zone: ZoneInfo, moment: Moment, *, waking: bool = False
    ) -> None:
        self.db, self.config, self.zone, self.moment, self.waking = db, config, zone, moment, waking
        active = runs.active(db)
        # One that waits to retry, perhaps for a day, must not keep the others' late fires waiting too.
        self.late_runs = sum(not run.notes.get("retry_at") for run in active if run.late)
        self.group_holders = {run.lock_group: run for run in active if run.lock_group}
        self.started: list[Run] = []
        self.replaced: list[Run] = []
        self.stopped: list[tuple[Run, Verdict]] = []
        """Fires that were skipped, or held for a new reason."""
        self.overrun: list[Run] = []
        """Runs that are still going at their workflow's next fire."""
        self.edited: list[str] = []
        """Workflows that start in a version that has not run before."""
        self.probes_wanted: set[str] = set()
        self.probes_unanswered: set[str] = set()

    def consider_all(self) -> None:
        db, now, limit = self.db, self.moment.wall, self.config.runs.max_late_parallel
        fresh = runs.open_runs(db, "reason IS NOT ? AND plan IS NULL", Reason.LATE_QUEUE)
        # The queue of late runs can be thousands long, so only its front is looked at.
        passed = 0
        while self.late_runs < limit and (
            front := runs.select(
                db, "open AND reason = ? AND seq > ? ORDER BY seq LIMIT 1", Reason.LATE_QUEUE, passed
            )
        ):
            with catalog.isolating(db, front[0].workflow, now):
                self.consider(front[0])
            passed = front[0].seq
        # Likewise a workflow's line of replays: none can start while an earlier one is held.
        blocked: set[str] = set()
        for run in fresh:
            by_clock = run.trigger == Cause.SCHEDULE
            if by_clock and run.reason == Reason.OVERLAP and run.workflow in blocked:
                continue
            with catalog.isolating(db, run.workflow, now):
                if self.consider(run).decision is Decision.HOLD and by_clock:
                    blocked.add(run.workflow)

    def consider(self, run: Run) -> Verdict:
        db, now, fire = self.db, self.moment.wall, fire_of(run)
        entry = catalog.get(db, run.workflow)
        verdict = standing(db, entry, fire, now)
        if verdict is None and entry and (workflow := entry.workflow):
            at = self.situation(run.workflow, workflow, run)
            verdict = admit(fire, workflow, at)
            if verdict.decision is Decision.START:
                verdict = self._start(run, entry, workflow, at)
            self._follow_up(run, fire, workflow, at, verdict)
        assert verdict is not None
        if (reason := verdict.reason) is None:
            return verdict
        if fire.cause is Cause.MANUAL and verdict.reason is not Reason.OVERLAP:
            # Whoever asked for it is told at once; only `overlap: wait` asks to wait.
            verdict = verdict._replace(decision=Decision.SKIP)
        if verdict.decision is Decision.SKIP:
            runs.close(db, run.id, Status.SKIPPED, reason, verdict.detail, now)
        elif (verdict.reason, verdict.detail) != (run.reason, run.detail):
            runs.update(db, run.id, reason=verdict.reason, detail=verdict.detail)
        if verdict.decision is Decision.SKIP or verdict.reason != run.reason:
            self.stopped.append((run, verdict))
        return verdict

    def situation(self, workflow_id: str, workflow: Workflow, run: Run | None = None) -> Situation:
        """Without a run, for a fire that is only imagined."""
        db, now = self.db, self.moment.wall
        others = runs.open_runs_of(db, workflow_id)
        return Situation(
            now=now,
            zone=zone_of(workflow.trigger, self.zone),
            config=self.config,
            memory=recall(db, workflow_id),
            ahead=[other for other in others if not (run and other.is_held and other.seq >= run.seq)],
            group_holder=self.group_holders.get(workflow.when.lock_group or ""),
            late_runs=self.late_runs,
            waking=self.waking,
            spent=self._spent(workflow_id, workflow.when.budget, others) if workflow.when.budget else 0,
            probes=probes.answers(db, run.claimed_at if run else now, now) if probes_of(workflow) else {},
        )

    def _spent(self, workflow_id: str, allowed: str, open_runs: list[Run]) -> float:
        budget = Budget.read(allowed)
        spent: float = self.db.value(
            f"SELECT total({'cost' if budget.is_money else 'busy'}) FROM runs"
            " WHERE workflow = ? AND (open OR ended_at > ?)",
            *(workflow_id, self.moment.wall - budget.window),
        )
        return spent if budget.is_money else spent + sum(map(self._in_attempt_for, open_runs))

    def _in_attempt_for(self, run: Run) -> float:
        """Awake seconds, which its record gets only when the attempt ends."""
        is_in_one = run.status == Status.RUNNING and not run.notes.get("retry_at")
        job = liveness.last_job(self.db.store, run.id) if is_in_one else None
        return self.moment.awake - job.started.awake if job else 0

    def _follow_up(self, run: Run, fire: Fire, workflow: Workflow, at: Situation, verdict: Verdict) -> None:
        going = [other for other in at.ahead if not other.is_held]
        if verdict.reason is Reason.SKIP:
            remember(self.db, run.workflow, skips_left=at.memory.skips_left - 1)
        elif verdict.reason in (Reason.AC_POWER, Reason.NETWORK):
            self.probes_wanted.update(probes_of(workflow).values())
            self.probes_unanswered.update(probes_of(workflow).values() - at.probes.keys())
        elif verdict.decision is Decision.REPLACE:
            for other in going:
                if mark_cancelled(self.db, other, Reason.REPLACED, f"was replaced by run {run.id}", at.now):
                    self.replaced.append(other)
        elif verdict.reason is Reason.OVERLAP and fire.cause is Cause.SCHEDULE:
            self.overrun += [other for other in going if _has_had_its_time(other, run.due_at)]

    def _start(self, run: Run, entry: Entry, workflow: Workflow, at: Situation) -> Verdict:
        db = self.db
        planned = plan.build(db.store, self.config, entry, workflow, run, at.zone, self.moment)
        self._link(run, planned)
        notes: Notes = {"timing": entry.timing}
        if (workflow.trigger.watch or workflow.trigger.files) and "items_from" not in planned:
            notes["items"] = items.bind(db, run.workflow, run.id)
            if not notes["items"] and run.trigger in (Cause.WATCH, Cause.FILES):
                return Verdict(Decision.SKIP, Reason.NO_ITEMS, "an earlier run took its items")
        if run.detail and not run.detail.endswith("is being checked"):
            notes["held"] = run.detail
        self._note_version(entry, at.memory, notes)
        runs.update(
            db,
            run.id,
            notes,
            plan=json.dumps(planned),
            reason=None,
            detail=None,
            version=entry.version,
            log=planned["log"],
            lock_group=workflow.when.lock_group,
        )
        self.started.append(run)
        self.late_runs += run.late
        if workflow.when.lock_group:
            self.group_holders[workflow.when.lock_group] = run
        return Verdict(Decision.START)

    def _link(self, run: Run, planned: Plan) -> None:
        """Give an `after` run its upstream run, and a rerun what the original had."""
        original = run
        if run.trigger == Cause.MANUAL and (first := runs.get(self.db, run.notes.get("rerun_of", ""))):
            original = first
            if first.notes.get("items") and first.status in (Status.SUCCESS, Status.DEFERRED):
                planned["items_from"] = f"{first.log}{Kept.ITEMS}"
        if original.trigger == Cause.AFTER and (upstream := runs.get(self.db, str(original.occurrence))):
            planned["upstream"] = as_upstream(upstream)

    def _note_version(self, entry: Entry, memory: Memory, notes: Notes) -> None:
        if memory.success_version and memory.success_version != entry.version:
            notes["success_version"] = memory.success_version
        if memory.last_version != entry.version:
            self.db.write(
                "INSERT OR IGNORE INTO versions SELECT version, source FROM catalog WHERE id = ?", entry.id
            )
            remember(self.db, entry.id, last_version=entry.version)
            self.edited.append(entry.id)


def _has_had_its_time(run: Run, next_due_at: float) -> bool:
    """A late run may have started just before the next fire, so it gets as long as it was late."""
    if run.started_at is None:
        return False
    return next_due_at - run.started_at > (run.started_at - run.due_at if run.late else 0)


def record_edits(store: Store, dispatcher: Dispatcher) -> "subprocess.Popen[bytes] | None":
    """Start the chore that puts into the history the versions which run for the first time."""
    if not dispatcher.edited:
        return None
    # What does not fit on its command line waits for the nightly checkpoint.
    edited = dispatcher.edited[:1000]
    return chores.start(store, chores.single_use("history"), "px0.history.recorder", *edited, niceness=19)


def mark_cancelled(db: Database, run: Run, reason: Reason, detail: str, now: float) -> bool:
    """In the caller's transaction. Returns whether there is a process to `stop` once that is committed."""
    if run.status == Status.PENDING:
        runs.close(db, run.id, Status.CANCELLED, reason, detail, now)
        items.release(db, run.workflow, run.id)
        return False
    if run.status == Status.RUNNING:
        runs.update(db, run.id, reason=reason, detail=detail)
    return True


def stop(db: Database, run: Run) -> None:
    if run.status == Status.RUNNING:
        liveness.ask_to_stop(db.store, run.id)
    else:
        liveness.end_orphan(db.store, run.id)
