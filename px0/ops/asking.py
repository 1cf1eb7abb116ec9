"""Questions put to an agent outside a workflow's action."""

import os
import tempfile
from pathlib import Path

from px0.actions.agents import verdict
from px0.actions.agents.agent import Agent
from px0.actions.agents.prompt_text import UNATTENDED
from px0.actions.agents.verdict import Verdict
from px0.durations import MINUTE
from px0.errors import Px0Error, UsageError
from px0.files import write_private
from px0.masking import Masker
from px0.ops.access import Access
from px0.run import environment
from px0.state import runs
from px0.workflow import catalog
from px0.workflow.model import Workflow
from px0.workflow.secrets import masker_for

MAX_MATERIAL = 1 << 20


def ask(access: Access, prompt: str, agent: str | None = None, *, timeout: float = 10 * MINUTE) -> str:
    """The agent's answer, from an empty folder that is then removed. Raises Px0Error if it gives none."""
    name = agent or access.config.agents.default
    asked = Agent(access.store, name, os.environ | environment.base(access.store), _calling_workflow(access))
    with tempfile.TemporaryDirectory(prefix="px0-", ignore_cleanup_errors=True) as folder:
        asked.set_up(Path(folder), timeout)
        exchange = asked.send(f"{UNATTENDED}\n\n{prompt}\n", Path(folder), timeout=timeout)
    if exchange.reply.cost and (run_id := os.environ.get("PX0_RUN_ID")):
        runs.add_cost(access.db, run_id, exchange.reply.cost)
    if exchange.failure:
        raise Px0Error(_masker(access).text(exchange.failure))
    return exchange.reply.answer or ""


def judge(
    access: Access, question: str, material: bytes, agent: str | None = None, *, timeout: float
) -> Verdict:
    """Inside a run, a no also leaves its reason in PX0_DEFER_FILE. An unclear answer raises Px0Error."""
    if not question.strip():
        raise UsageError("the question is empty; ask something that yes or no answers")
    if len(material) > MAX_MATERIAL:
        raise UsageError(f"the input is larger than the limit of {MAX_MATERIAL >> 20} MiB; pass less of it")
    prompt = verdict.prompt_for(question, material.decode(errors="replace"))
    answer = _masker(access).text(ask(access, prompt, agent, timeout=timeout))
    ruling = verdict.read(answer)
    if ruling is None:
        raise Px0Error(f'the agent answered neither yes nor no, but "{" ".join(answer.split())[:200]}"')
    if not ruling.yes and (path := os.environ.get("PX0_DEFER_FILE")):
        write_private(path, ruling.reason.encode(errors="replace"))
    return ruling


def _calling_workflow(access: Access) -> Workflow | None:
    entry = catalog.get(access.db, os.environ.get("PX0_WORKFLOW", ""))
    return entry.workflow if entry else None


def _masker(access: Access) -> Masker:
    return masker_for(access.store, access.config, _calling_workflow(access))
