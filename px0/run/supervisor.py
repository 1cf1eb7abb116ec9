"""Seeing one run through, on the standard library alone. It needs no daemon."""

import errno
import json
import os
import select
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeVar

from px0 import chores, clock, doorbell, journal
from px0.durations import DAY, HOUR, spell
from px0.errors import Px0Error
from px0.failures import is_damage
from px0.files import write_private
from px0.locks import try_lock
from px0.masking import Masker, secret_values
from px0.process import Child, capture
from px0.run import environment, liveness, runfiles
from px0.run.attempt import Attempts
from px0.run.outcome import Result, settle
from px0.run.runfiles import Kept, Preparation, Report, Scratch
from px0.run.runlog import RunLog
from px0.state import items, runs
from px0.state.database import Database
from px0.state.memory import Memory, recall, remember
from px0.state.runs import Attempt, Notes, Plan, Reason, Status

_PREPARE_TIMEOUT = 600.0
_ATTEMPTS_KEPT = 100
T = TypeVar("T")


class Supervisor:
    def __init__(
        self,
        db: Database,
        inherited: dict[str, str],
        starting_line: tuple[int, int],
        *,
        echo: bool,
    ) -> None:
        """`starting_line` is a pipe that all of a batch share; each closes it once its job is under way."""
        self.db, self.store, self.inherited, self.echo = db, db.store, inherited, echo
        self.run_id = self.workflow = ""
        self.inherited_secrets = secret_values(inherited)
        self.others_started, self.not_started = starting_line[0], [starting_line[1]]
        self.history: list[Attempt] = []
        self.attempts, self.busy = 0, 0.0
        self.unrecorded_cost: float | None = None
        self.report: Report = {}
        self.lock = -1
        self.stop, self._stopper = os.pipe()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """The process may live on for other runs, and must not seem to have this one still."""
        self._leave_starting_line()
        if self.lock >= 0:
            os.close(self.lock)

    def stop_job(self) -> None:
        """From any thread."""
        os.write(self._stopper, b".")

    def limber_up(self) -> None:
        """Go through the first steps for no run, while there is time.

        In a fresh fork, each costs page faults and a compiled statement, which is half of a start's delay.
        """
        self._take()
        self._is_stopped()
        recall(self.db, self.workflow)
        items.as_json(self.db, self.workflow, self.run_id)
        json.loads(json.dumps([clock.read(), clock.iso(0), Masker(self.inherited_secrets).secrets]))

    def supervise(self, run_id: str) -> None:
        self.run_id = run_id
        lock_path = self._path(Scratch.LOCK)
        lock = try_lock(lock_path)
        if lock is None:
            return
        self.lock = lock
        if os.fstat(lock).st_size and liveness.last_job(self.store, run_id):
            return  # It has started before, and the file is all that is known of that job.
        liveness.sign(lock)
        plan_json = self._take()
        if plan_json is None:
            runfiles.clear(self.store, run_id, (Scratch.LOCK,))
            doorbell.ring(self.store)  # It may have been replaced by a fire that now waits for a tick.
            return
        liveness.keep_plan(lock, plan_json)
        plan: Plan = json.loads(plan_json)
        self.workflow = plan["workflow"]
        try:
            result = self._run(plan)
        except OSError as error:
            result = Result(Status.FAILED, f"could not run: {error}")
        self._leave_starting_line()
        is_owed = self._insist(lambda: self._record_in_current_state(plan, result))
        courier = is_owed and chores.start(
            self.store, chores.single_use("courier"), "px0.actions.courier", self.run_id
        )
        runfiles.clear(self.store, self.run_id)
        doorbell.ring(self.store)
        if courier and plan["trigger"] == runs.Cause.MANUAL:
            courier.wait()

    def _path(self, file: Scratch) -> str:
        return runfiles.scratch(self.store, self.run_id, file)

    def _take(self) -> str | None:
        """The conditional write that makes a second launch harmless. Returns the plan, as JSON."""
        with self.db.transaction():
            # Not RETURNING, whose temporary tables cost a quarter of a megabyte of fresh pages.
            plan: str | None = self.db.value("SELECT plan FROM runs WHERE id = ?", self.run_id)
            is_taken = self.db.write(
                "UPDATE runs SET status = 'running', started_at = ?, attempts = 1"
                " WHERE id = ? AND status = 'pending' AND plan IS NOT NULL",
                *(time.time(), self.run_id),
            )
        return plan if is_taken else None

    def _run(self, plan: Plan) -> Result:
        memory = recall(self.db, plan["workflow"])
        self._insist(lambda: self._hand_over(plan, memory))
        given = environment.of_run(self.store, plan, memory)
        env = environment.declared(plan["env"], self.inherited) | given
        prepared = self._prepare(plan["prepare"], env) if plan["prepare"] else Preparation()
        masker = Masker([*plan["secrets"], *prepared.get("secrets", ()), *self.inherited_secrets])
        if self._is_stopped():
            return Result(Status.CANCELLED)
        if "skip" in prepared:
            return Result(Status.SKIPPED, masker.text(prepared["skip"][1]), Reason(prepared["skip"][0]))
        if "error" in prepared:
            return Result(Status.FAILED, masker.text(f"could not run: {prepared['error']}"))
        if "env" in prepared:
            env = environment.declared(prepared["env"] | plan["env"], self.inherited) | given
        commit = _head_commit(plan["workdir"], env)
        log = RunLog(plan["log"], plan["log_limit"], masker, echo=self.echo)
        result = self._attempt(Attempts(self.store, plan, log, masker, prepared.get("output")), env)
        if log.error:
            lost = f"part of its log was lost: {log.error.strerror}"
            result = result._replace(detail=f"{result.detail or 'ran'}; {lost}")
        return result._replace(commit=commit)

    def _hand_over(self, plan: Plan, memory: Memory) -> None:
        if self._is_stopped():
            return
        replayed = runfiles.read_small(plan["items_from"], -1) if "items_from" in plan else None
        batch = replayed or items.as_json(self.db, plan["workflow"], self.run_id).encode()
        write_private(self._path(Scratch.ITEMS), batch)
        write_private(self._path(Scratch.CARRY_IN), memory.carry or b"")
        if batch != b"[]":
            write_private(plan["log"] + Kept.ITEMS, batch)

    def _prepare(self, argv: list[str], env: dict[str, str]) -> Preparation:
        self._leave_starting_line()
        try:
            answer = capture(argv, timeout=_PREPARE_TIMEOUT, env=env, stop=self.stop)
        except Px0Error as error:
            return {"error": str(error)}
        if answer.failure:
            return {"error": f"preparing it {answer.failure}"}
        prepared: Preparation = json.loads(answer.stdout)
        return prepared

    def _attempt(self, attempts: Attempts, env: dict[str, str]) -> Result:
        plan = attempts.plan
        give_up_at = time.time() + (plan["retry_for"] or float("inf"))
        while True:
            began = clock.read()
            result, report = attempts.make(env, self.stop, self._note_job)
            self._account(began, result, report)
            backoff = plan["backoff"][min(attempts.count, len(plan["backoff"])) - 1]
            wait = max(backoff, min(report.get("retry_after", 0), DAY))
            retry_at = time.time() + wait
            if (
                result.status not in (Status.FAILED, Status.TIMEOUT)
                or report.get("permanent")
                or attempts.count == plan["max_attempts"]
                or retry_at > give_up_at
            ):
                return result
            attempts.log.say(f"attempt {attempts.count} {result.detail}; trying again in {spell(wait)}")
            self._note_progress({"attempts": self.history, "retry_at": retry_at}, attempts.count)
            if plan["late"]:
                doorbell.ring(self.store)  # Its place among the late runs is free meanwhile.
            # By the wall clock, in steps: time asleep counts as waited, and a clock put far back ends the wait.
            while 0 < (left := retry_at - time.time()) <= wait + HOUR:
                if self._is_stopped(min(left, 30)):
                    return Result(Status.CANCELLED)
            self._note_progress({"retry_at": 0}, attempts.count + 1)

    def _note_job(self, child: Child) -> None:
        liveness.sign(self.lock, child.pid, child.mark)
        self._leave_starting_line()
        # Following a job and recording its end take a core from those of the batch that have yet to start.
        select.select([self.others_started, self.stop], [], [], 0.5)

    def _leave_starting_line(self) -> None:
        while self.not_started:
            os.close(self.not_started.pop())

    def _note_progress(self, notes: Notes, attempts: int) -> None:
        self._leave_starting_line()
        with suppress(sqlite3.Error):
            self._record_attempts(notes, attempts)
            self.unrecorded_cost = None

    def _record_attempts(self, notes: Notes, attempts: int) -> None:
        with self.db.transaction():
            runs.update(self.db, self.run_id, notes, attempts=attempts, busy=self.busy)
            if self.unrecorded_cost is not None:
                runs.add_cost(self.db, self.run_id, self.unrecorded_cost)
            if "session" in self.report:
                remember(self.db, self.workflow, session=self.report["session"])

    def _account(self, began: clock.Moment, result: Result, report: Report) -> None:
        self.history.append(
            {
                "started_at": began.wall,
                "ended_at": time.time(),
                "status": result.status,
                "exit_code": result.exit_code,
                "detail": result.detail,
            }
        )
        del self.history[:-_ATTEMPTS_KEPT]
        self.attempts += 1
        self.busy += time.monotonic() - began.awake
        if "cost" in report:
            self.unrecorded_cost = (self.unrecorded_cost or 0) + report["cost"]
        self.report = report

    def _is_stopped(self, wait: float = 0) -> bool:
        return bool(select.select([self.stop], [], [], wait)[0])

    def _record_in_current_state(self, plan: Plan, result: Result) -> bool:
        with suppress(FileNotFoundError):
            if os.stat(self.store.database).st_ino != self.db.inode:
                # A command that waits for this run still reads the state that was set aside.
                with suppress(sqlite3.Error):
                    self._record(plan, result)
                self.db = Database(self.store, durable=False)
        return self._record(plan, result)

    def _record(self, plan: Plan, result: Result) -> bool:
        with self.db.transaction():
            run = runs.get(self.db, self.run_id)
            if run is None or run.status != Status.RUNNING:
                return False
            if result.status is Status.CANCELLED and run.reason:
                result = result._replace(reason=run.reason, detail=run.detail)
            elif result.status is Status.CANCELLED:
                detail = "was interrupted: its supervisor was told to stop, as at a shutdown"
                result = result._replace(status=Status.INTERRUPTED, detail=detail)
            notes: Notes = {"attempts": self.history}
            if "denied" in self.report:
                notes["denied"] = self.report["denied"]
            self._record_attempts(notes, self.attempts)
            return settle(self.db, run, plan, result, time.time())

    def _insist(self, write: Callable[[], T]) -> T:
        """A run and its result are worth waiting for: on a full disk, hold on until there is room."""
        complained = False
        while True:
            try:
                return write()
            except (sqlite3.OperationalError, OSError) as error:
                is_passing = (
                    error.errno == errno.ENOSPC if isinstance(error, OSError) else not is_damage(error)
                )
                if not is_passing or not self.store.database.exists():
                    raise
                self._leave_starting_line()
                if not complained:
                    journal.record(self.store, "run", f"run {self.run_id} waits until it can write: {error}")
                complained = True
                clock.pause(1)


def _head_commit(workdir: str, env: dict[str, str]) -> str | None:
    """Read before the job starts, so that a commit made meanwhile is new to the next run."""
    folder = workdir
    while not os.path.exists(f"{folder}/.git"):
        if folder == (folder := os.path.dirname(folder)):
            return None
    with suppress(Px0Error):
        answer = capture(
            ["git", "rev-parse", "--verify", "--quiet", "HEAD"], timeout=10, env=env, cwd=workdir
        )
        return answer.stdout.decode().strip() or None
    return None
