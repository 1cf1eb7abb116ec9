"""Running the housekeeping, reading its report, and undoing its archiving."""

import time
from collections.abc import Callable, Sequence

import msgspec

from px0.clock import iso, iso_or_none
from px0.errors import UsageError
from px0.nightly import runner
from px0.nightly.runner import StepRecord
from px0.nightly.step import Mode, StepStatus
from px0.ops import workflows
from px0.ops.access import Access
from px0.phrasing import nearest


class StepRow(msgspec.Struct):
    name: str
    status: StepStatus
    detail: str
    ended_at: str
    duration_secs: float


class NightlyReport(msgspec.Struct):
    at: str | None
    """None if there has been no housekeeping yet."""
    steps: list[StepRow]
    dry_run: bool = False

    @property
    def has_failed(self) -> bool:
        return any(step.status is StepStatus.FAILED for step in self.steps)


def _row(record: StepRecord) -> StepRow:
    return StepRow(
        record["name"], StepStatus(record["status"]), record["detail"], iso(record["at"]), record["took"]
    )


def is_going(access: Access) -> bool:
    return runner.is_going(access.store)


def run(
    access: Access,
    *,
    only: Sequence[str] = (),
    dry_run: bool = False,
    on_step: Callable[[StepRow], object] = lambda _: None,
) -> NightlyReport:
    """Every step, or `only` some. If housekeeping is under way, this waits for it first."""
    names = list(runner.TIMEOUTS)
    for step in only:
        if step not in names:
            hint = nearest(step, names) or f"; use {', '.join(names)}"
            raise UsageError(f'there is no step "{step}"{hint}')
    every = runner.steps_for(access.store, Mode.DRY_RUN if dry_run else Mode.ASKED)
    steps = [candidate for candidate in every if candidate.name in (only or names)]
    records = (runner.rehearse if dry_run else runner.run)(
        access.store, steps, lambda done: on_step(_row(done))
    )
    return NightlyReport(iso(time.time()), list(map(_row, records)), dry_run)


def report(access: Access) -> NightlyReport:
    """The latest result of each step."""
    saved = access.db.get("nightly_report", {})
    return NightlyReport(iso_or_none(saved.get("at")), list(map(_row, saved.get("steps", ()))))


class Unarchived(msgspec.Struct):
    id: str
    state: workflows.WorkflowState
    message: str


def unarchive(access: Access, workflow_id: str) -> Unarchived:
    from px0.nightly.archive import bring_back

    was_paused = bring_back(access.db, workflow_id, time.time())
    state, message = workflows.row_of(access, workflow_id).state, f"{workflow_id} is back in workflows/."
    if was_paused:
        message += " It is paused, as it may have had its one run; `px0 workflows resume` lets it fire."
    elif state is workflows.WorkflowState.COMPLETED:
        message += " It is still completed: give it a new trigger, or it is archived again in 48 hours."
    return Unarchived(workflow_id, state, message)
