"""Whether a fire starts, is held or is skipped. Pure: a gate is a function of the fire and its situation."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple
from zoneinfo import ZoneInfo

from px0.config import Config
from px0.durations import HOUR, seconds, spell
from px0.state.memory import Memory
from px0.state.runs import Cause, Reason, Run
from px0.workflow.model import Catchup, Overlap, Workflow
from px0.workflow.values import Budget, Hours

WAKE_SETTLE = 30.0
COOL_DOWN_AFTER = 3


class Decision(StrEnum):
    START = "start"
    HOLD = "hold"
    REPLACE = "replace"
    """Hold, and cancel what is in the way."""
    SKIP = "skip"


class Verdict(NamedTuple):
    decision: Decision
    reason: Reason | None = None
    detail: str = ""


class Fire(NamedTuple):
    cause: Cause
    due_at: float
    late: bool = False
    gated: bool = True
    """False for a plain manual run, which obeys only `overlap` and `lock_group`."""


class Situation(NamedTuple):
    now: float
    zone: ZoneInfo
    """The workflow's."""
    config: Config
    memory: Memory
    ahead: list[Run]
    """The workflow's runs that are going, and its earlier fires that are held."""
    group_holder: Run | None
    late_runs: int
    waking: bool
    spent: float
    """Within the budget's window, in its unit."""
    probes: Mapping[str, bool]
    """Fresh results by name."""


Gate = Callable[[Fire, Workflow, Situation], Verdict | None]


def overlap_of(workflow: Workflow, cause: Cause) -> Overlap:
    by_clock = cause is Cause.SCHEDULE or (cause is Cause.MANUAL and workflow.trigger.has_clock)
    return workflow.overlap or (Overlap.SKIP if by_clock else Overlap.WAIT)


def probes_of(workflow: Workflow) -> dict[Reason, str]:
    network = workflow.when.network
    wanted = {
        Reason.AC_POWER: workflow.when.ac_power and "ac_power",
        Reason.NETWORK: network is True and "route",
    }
    if isinstance(network, str):
        wanted[Reason.NETWORK] = network
    return {gate: name for gate, name in wanted.items() if name}


def _max_late(fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
    limit, age = workflow.trigger.max_late, at.now - fire.due_at
    if limit and age > seconds(limit):
        return Verdict(Decision.SKIP, Reason.MAX_LATE, f"it was {spell(age)} old, and max_late is {limit}")
    return None


def _waking(fire: Fire, _workflow: Workflow, at: Situation) -> Verdict | None:
    if at.waking and at.now - fire.due_at > seconds(at.config.daemon.late_after):
        return Verdict(Decision.HOLD, Reason.WAKING, f"the machine has been awake for under {WAKE_SETTLE:g}s")
    return None


def _skip(fire: Fire, _workflow: Workflow, at: Situation) -> Verdict | None:
    was_owed_before = fire.due_at < (at.memory.skips_from or 0) <= at.now
    if at.memory.skips_left and not was_owed_before:
        return Verdict(Decision.SKIP, Reason.SKIP, "`px0 workflows skip` asked for that")
    return None


def _pause_after(_fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
    """Covers the moment between the last failure and the pause being written."""
    if at.memory.pausing and workflow.on_failure.pause_after:
        return Verdict(Decision.SKIP, Reason.PAUSED, f"it has failed {at.memory.failures} times in a row")
    return None


def _cooling_down(_fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
    if workflow.is_prompt and at.memory.failures >= COOL_DOWN_AFTER and _since_last_start(at) < HOUR:
        detail = (
            f"it has failed {at.memory.failures} times in a row, and fires at most hourly until it succeeds"
        )
        return Verdict(Decision.SKIP, Reason.COOLING_DOWN, detail)
    return None


def _since_last_start(at: Situation) -> float:
    starts = [at.memory.last_started_at, *(run.started_at for run in at.ahead)]
    # A start in the future is from before the clock went back.
    return min((at.now - start for start in starts if start and start <= at.now + 1), default=float("inf"))


def _hours(_fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
    if workflow.when.hours:
        local = datetime.fromtimestamp(at.now, at.zone)
        if not Hours.read(workflow.when.hours).include(local.hour * 60 + local.minute):
            return Verdict(Decision.SKIP, Reason.HOURS, f"{local:%H:%M} is outside {workflow.when.hours}")
    return None


def _not_before(_fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
    if workflow.when.not_before:
        gap, age = seconds(workflow.when.not_before), _since_last_start(at)
        # A run starts just after its due time, which must not cost an hourly job with `1h` every other fire.
        if age < gap - min(5, gap / 100):
            detail = f"the last run started {spell(age)} before, and not_before is {workflow.when.not_before}"
            return Verdict(Decision.SKIP, Reason.NOT_BEFORE, detail)
    return None


def _budget(_fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
    if workflow.when.budget and at.spent >= (budget := Budget.read(workflow.when.budget)).amount:
        spent = f"${at.spent:.2f}" if budget.is_money else spell(at.spent)
        return Verdict(Decision.SKIP, Reason.BUDGET, f"{spent} of the budget {workflow.when.budget} is spent")
    return None


def _overlap(fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
    policy = overlap_of(workflow, fire.cause)
    in_the_way = at.ahead if fire.gated else [run for run in at.ahead if not run.is_held]
    going = [run for run in in_the_way if not run.is_held]
    if not in_the_way:
        return None
    detail = (
        f"run {going[0].id} is still going" if going else f"the earlier fire {in_the_way[0].id} goes first"
    )
    # Fires that were owed together go one after the other, and newer ones join the end of that line.
    is_replay = any(
        run.is_held or run.late or fire.due_at <= (run.started_at or at.now) for run in in_the_way
    )
    if fire.cause is Cause.SCHEDULE and workflow.trigger.catchup is Catchup.ALL and is_replay:
        return Verdict(Decision.HOLD, Reason.OVERLAP, detail)
    if policy in (Overlap.ALLOW, Overlap.REPLACE) or not going:
        return None
    return Verdict(Decision.SKIP if policy is Overlap.SKIP else Decision.HOLD, Reason.OVERLAP, detail)


def _to_replace(workflow: Workflow, at: Situation) -> list[str]:
    return [run.id for run in at.ahead if not run.is_held] if workflow.overlap is Overlap.REPLACE else []


def _replace(_fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
    """After the gates that hold, so that no run is ended for a fire that cannot start."""
    if going := _to_replace(workflow, at):
        return Verdict(Decision.REPLACE, Reason.OVERLAP, f"run {going[0]} is still going")
    return None


def _lock_group(_fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
    if (holder := at.group_holder) and holder.id not in _to_replace(workflow, at):
        detail = f'run {holder.id} of {holder.workflow} has the lock group "{workflow.when.lock_group}"'
        return Verdict(Decision.HOLD, Reason.LOCK_GROUP, detail)
    return None


def _probed(gate: Reason, failing: str) -> Gate:
    def check(_fire: Fire, workflow: Workflow, at: Situation) -> Verdict | None:
        name = probes_of(workflow).get(gate)
        if name is None or at.probes.get(name):
            return None
        if name not in at.probes:
            return Verdict(Decision.HOLD, gate, f"{gate} is being checked")
        return Verdict(Decision.HOLD, gate, f"{name} does not answer" if ":" in name else failing)

    return check


def _late_queue(fire: Fire, _workflow: Workflow, at: Situation) -> Verdict | None:
    if fire.late and at.late_runs >= at.config.runs.max_late_parallel:
        return Verdict(Decision.HOLD, Reason.LATE_QUEUE, f"{at.late_runs} late runs are going already")
    return None


GATES: dict[Reason, Gate] = {
    Reason.SKIP: _skip,
    Reason.MAX_LATE: _max_late,
    Reason.WAKING: _waking,
    Reason.PAUSED: _pause_after,
    Reason.COOLING_DOWN: _cooling_down,
    Reason.HOURS: _hours,
    Reason.NOT_BEFORE: _not_before,
    Reason.OVERLAP: _overlap,
    Reason.BUDGET: _budget,
    Reason.LOCK_GROUP: _lock_group,
    Reason.AC_POWER: _probed(Reason.AC_POWER, "the machine is on battery"),
    Reason.NETWORK: _probed(Reason.NETWORK, "there is no default route"),
    Reason.REPLACED: _replace,
    Reason.LATE_QUEUE: _late_queue,
}
"""In order: the first objection decides. `requires` and `check` may be slow, so the run asks them itself."""
_OF_MANUAL_RUNS = (Reason.OVERLAP, Reason.LOCK_GROUP, Reason.REPLACED)


def objections(fire: Fire, workflow: Workflow, at: Situation) -> Iterator[Verdict]:
    for reason in GATES if fire.gated else _OF_MANUAL_RUNS:
        if verdict := GATES[reason](fire, workflow, at):
            yield verdict


def admit(fire: Fire, workflow: Workflow, at: Situation) -> Verdict:
    return next(objections(fire, workflow, at), Verdict(Decision.START))
