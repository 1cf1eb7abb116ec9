"""Seeing to it that each run which was let through gets a supervisor."""

from px0 import journal
from px0.run import dispatch
from px0.run.dispatch import Dispatcher
from px0.run.launch import RELAUNCH_AFTER, Launcher, launch
from px0.state import runs
from px0.state.database import Database
from px0.state.runs import Status
from px0.store import Store

_ORPHANS_AGAIN_AFTER = 2.0


class Launches:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.open: dict[str, float] = {}
        """The awake time at which this process launched each of its runs that has not ended."""
        self.ready: Launcher | None = None
        """Supervisors started ahead of the next due time."""

    def get_ready(self, size: int) -> None:
        self.ready = Launcher(self.store, size)

    def discard_ready(self) -> None:
        if self.ready:
            self.ready.give([])
        self.ready = None

    def carry_out(self, db: Database, dispatcher: Dispatcher, awake: float) -> float | None:
        """Returns the seconds until the runs that have no supervisor want another look."""
        started = [run.id for run in dispatcher.started]
        if started:
            ready, self.ready = self.ready, None
            launch(self.store, started, ready)
        for run in dispatcher.replaced:
            dispatch.stop(db, run)
        active = runs.active(db)
        launched = self.open | dict.fromkeys(started, awake)
        pending = [run.id for run in active if run.status == Status.PENDING]
        orphans = {run.id for run in active if run.status == Status.INTERRUPTED}
        lost = [run_id for run_id in pending if awake - launched.get(run_id, -1e9) >= RELAUNCH_AFTER]
        launch(self.store, lost)
        if again := [run_id for run_id in lost if run_id in launched]:
            journal.record(
                self.store, "tick", f"launched again, as no supervisor took them: {' '.join(again)}"
            )
        launched |= dict.fromkeys(lost, awake)
        self.open = {
            run.id: launched[run.id] for run in active if run.id in launched and run.id not in orphans
        }
        return _ORPHANS_AGAIN_AFTER if orphans else RELAUNCH_AFTER if pending else None
