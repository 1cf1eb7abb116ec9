"""`--dry-run`: what a workflow would run, and what each gate would say now. Nothing is recorded."""

import shlex

import msgspec

from px0 import clock
from px0.actions import preview
from px0.errors import Px0Error
from px0.ops.access import Access
from px0.ops.inspection import masker_of
from px0.ops.workflows import valid_workflow
from px0.run import environment, plan, probes
from px0.run.admit import Decision, Fire, Verdict, objections, probes_of
from px0.run.dispatch import Dispatcher, standing
from px0.run.prepare import slow_objections
from px0.state.runs import Cause, Reason, Run
from px0.workflow.model import Workflow
from px0.workflow.secrets import read_env_file


class GateAnswer(msgspec.Struct):
    gate: str
    decision: Decision
    detail: str


class Rehearsal(msgspec.Struct):
    workflow: str
    action: str
    would_run: str
    workdir: str
    env: dict[str, str]
    timeout_secs: float | None
    gates: list[GateAnswer]
    """For a fire of its trigger; a plain manual run obeys only `overlap` and `lock_group`."""


def rehearse(access: Access, workflow_id: str) -> Rehearsal:
    """The one thing that it does run is `when.check`."""
    store, moment, entry = access.store, clock.read(), access.entry(workflow_id)
    workflow, masker = valid_workflow(entry), masker_of(access, workflow_id)
    fire = Fire(Cause.SCHEDULE if workflow.trigger.has_clock else Cause.MANUAL, moment.wall)
    at = Dispatcher(access.db, access.config, access.zone, moment).situation(workflow_id, workflow)
    at = at._replace(probes={name: probes.ask(name) for name in probes_of(workflow).values()})
    planned = plan.build(
        store, access.config, entry, workflow, Run.imagined(workflow_id, moment.wall), at.zone, moment
    )
    own = read_env_file(store, workflow) | workflow.env
    env = environment.declared(own, environment.base(store)) | environment.of_run(store, planned, at.memory)
    verdicts = [standing(access.db, entry, fire, moment.wall), *objections(fire, workflow, at)]
    try:
        verdicts += slow_objections(store, workflow, env)
    except Px0Error as error:
        verdicts.append(Verdict(Decision.SKIP, Reason.CHECK, f"the run would fail: {error}"))
    answers = {gate: GateAnswer(gate, Decision.START, "would let it through") for gate in _gates_of(workflow)}
    for verdict in filter(None, verdicts):
        answers[str(verdict.reason)] = GateAnswer(
            str(verdict.reason), verdict.decision, masker.text(verdict.detail)
        )
    if isinstance(workflow.run, str):
        would_run = workflow.run
    else:
        would_run = (
            shlex.join(planned["argv"]) if workflow.is_command else preview.describe(access.db, planned, env)
        )
    in_workbench = workflow.is_prompt and workflow.workbench
    return Rehearsal(
        workflow=workflow_id,
        action=workflow.action,
        would_run=masker.text(would_run),
        workdir=f"a workbench in {store.workbenches / workflow_id}" if in_workbench else planned["workdir"],
        env=masker.data(workflow.env) | dict.fromkeys(own.keys() - workflow.env.keys(), "(from env_file)"),
        timeout_secs=planned["timeout"],
        gates=list(answers.values()),
    )


def _gates_of(workflow: Workflow) -> list[str]:
    return [Reason.OVERLAP.value, *msgspec.to_builtins(workflow.when)]
