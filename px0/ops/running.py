"""Starting, awaiting and cancelling runs by hand."""

import os
import time

from px0 import clock, doorbell
from px0.errors import RefusedError
from px0.ops import runs as records
from px0.ops.access import Access
from px0.ops.runs import RunRow
from px0.ops.workflows import valid_workflow
from px0.run import dispatch, probes, reaping
from px0.run.admit import probes_of
from px0.run.dispatch import Dispatcher
from px0.run.launch import RELAUNCH_AFTER, Launcher, launch
from px0.state import runs
from px0.state.runs import UNFINISHED, Cause, Notes, Reason, Run, Status


def start(
    access: Access, workflow_id: str, *, scheduled: bool = False, ready: Launcher | None = None
) -> RunRow:
    """Claim a manual run and launch it, unless a gate stops it. Returns at once.

    `ready` is a supervisor that the caller has started; it is used only if the run starts now.
    """
    return _fire(access, workflow_id, {"gated": True} if scheduled else {}, time.time(), ready)


def rerun(access: Access, reference: str, *, ready: Launcher | None = None) -> RunRow:
    """A new manual run of today's file, with the due time, items and upstream run of an earlier one."""
    earlier = records.find(access, reference)
    original = earlier.notes.get("rerun_of", earlier.id)
    return _fire(access, earlier.workflow, {"rerun_of": original}, earlier.due_at, ready)


def _fire(access: Access, workflow_id: str, notes: Notes, due_at: float, ready: Launcher | None) -> RunRow:
    db, workflow = access.db, valid_workflow(access.entry(workflow_id))
    asked_at = time.time()
    if notes.get("gated") and (names := probes_of(workflow).values()):
        probes.refresh(db, names)
    with db.transaction():
        run_id = runs.claim(
            db, workflow_id, Cause.MANUAL, os.urandom(8).hex(), due_at=due_at, claimed_at=asked_at
        )
        assert run_id is not None
        if notes:
            runs.update(db, run_id, notes)
        dispatcher = _consider(access, run_id)
    _act(access, dispatcher, ready)
    if not dispatcher.started:
        _relaunch_lost(access)
    return records.row_of(records.find(access, run_id))


def _consider(access: Access, run_id: str) -> Dispatcher:
    moment = clock.read()
    with access.db.transaction():
        reaping.reap(access.db, moment)
        dispatcher = Dispatcher(access.db, access.config, access.zone, moment)
        if (run := runs.get(access.db, run_id)) and run.is_held:
            dispatcher.consider(run)
    return dispatcher


def _act(access: Access, dispatcher: Dispatcher, ready: Launcher | None) -> None:
    if dispatcher.started:
        launch(access.store, [run.id for run in dispatcher.started], ready)
    for run in dispatcher.replaced:
        dispatch.stop(access.db, run)
    dispatch.record_edits(access.store, dispatcher)


def _relaunch_lost(access: Access) -> None:
    """With no daemon, a run whose launcher died would stay pending, and in the way of all later ones."""
    long_ago = time.time() - RELAUNCH_AFTER
    pending = (run for run in runs.active(access.db) if run.status == Status.PENDING)
    launch(access.store, [run.id for run in pending if run.claimed_at < long_ago])


def wait(
    access: Access, run_id: str, *, ready: Launcher | None = None, timeout: float | None = None
) -> RunRow:
    """Until the run has ended or `timeout` has passed. No daemon is needed to let a held run through."""
    began, relaunch_at = time.monotonic(), 0.0
    while True:
        if ready and ready.is_used:
            ready.wait()
        run, waited = records.find(access, run_id), time.monotonic() - began
        if run.status not in UNFINISHED or (timeout is not None and waited >= timeout):
            return records.row_of(run)
        if run.is_held:
            _act(access, dispatcher := _consider(access, run_id), ready)
            if dispatcher.started:
                relaunch_at = time.monotonic() + RELAUNCH_AFTER
        if run.status == Status.PENDING and time.monotonic() > relaunch_at:
            _relaunch_lost(access)
            relaunch_at = time.monotonic() + RELAUNCH_AFTER
        clock.pause(min(0.01 + waited / 10, 0.25))


def cancel(access: Access, reference: str) -> RunRow:
    """End a run's whole process tree, or drop a pending fire. Returns when that is done."""
    db, found = access.db, records.find(access, reference, "open AND attempts > 0")
    if not found.open:
        found = records.find(access, reference, "open")
    with db.transaction():
        run = runs.get(db, found.id) or found
        if not run.open:
            raise RefusedError(f"run {run.id} of {run.workflow} has ended already ({run.status})")
        has_process = dispatch.mark_cancelled(db, run, Reason.USER, "was cancelled by hand", time.time())
    if has_process:
        dispatch.stop(db, run)
        _await_closing(access, run)
    doorbell.ring(access.store)
    return records.row_of(records.find(access, run.id))


def _await_closing(access: Access, run: Run) -> None:
    deadline = time.monotonic() + 30
    while (current := runs.get(access.db, run.id)) and current.open and time.monotonic() < deadline:
        clock.pause(0.02)
        reaping.reap(access.db, clock.read())
