"""The agents that prompts go to, and questions put to one outside a workflow's action."""

import os
import re
import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import msgspec

from px0.actions.agents import profiles, verdict
from px0.actions.agents.agent import Agent
from px0.actions.agents.profiles import BuiltIn, Format, Profile
from px0.actions.agents.prompt_text import UNATTENDED
from px0.actions.agents.verdict import Verdict
from px0.durations import MINUTE
from px0.errors import ConflictError, InvalidError, Px0Error, RefusedError, UsageError
from px0.files import write_atomically, write_private
from px0.masking import Masker, secret_values
from px0.ops.access import Access
from px0.run import environment
from px0.state import runs
from px0.workflow import catalog
from px0.workflow.model import Workflow
from px0.workflow.secrets import masker_for

MAX_MATERIAL = 1 << 20


class AgentRow(msgspec.Struct):
    name: str
    default: bool
    built_in: bool
    installed: bool
    command: list[str]
    problem: str | None


def list_agents(access: Access) -> list[AgentRow]:
    return [_row(access, name, access.config.agents.default) for name in profiles.names(access.store)]


def _row(access: Access, name: str, default: str) -> AgentRow:
    try:
        profile = profiles.find(access.store, name)
    except InvalidError as error:
        return AgentRow(name, name == default, False, False, [], str(error))
    command = profile.command + (profile.restraint if isinstance(profile, BuiltIn) else [])
    installed = profiles.program_of(access.store, profile, environment.base(access.store)) is not None
    problem = None if installed else profiles.why_missing(name, profile)
    shown = Masker(_secrets_in(command)).data(command)
    return AgentRow(name, name == default, isinstance(profile, BuiltIn), installed, shown, problem)


def _secrets_in(argv: Sequence[str]) -> list[str]:
    """The values of `--api-key X`, `--token=X` and `API_KEY=X`."""
    pairs = [(option, value) for option, value in pairwise(argv) if option.startswith("--")]
    pairs += [(name, value) for name, _, value in (argument.partition("=") for argument in argv)]
    return [secret for name, value in pairs if "=" not in name for secret in secret_values({name: value})]


def add(
    access: Access,
    name: str,
    command: Sequence[str],
    *,
    setup: str | None = None,
    form: Format = Format.TEXT,
    resume: Sequence[str] = (),
    pass_env: Sequence[str] = (),
    force: bool = False,
) -> AgentRow:
    """Write agents/NAME.yaml. With `force`, over a file or in place of a built-in agent of that name."""
    from px0.history.changes import recording
    from px0.workflow.writing import to_yaml

    store = access.store
    if not re.fullmatch(r"\w[\w.-]{0,99}", name) or name.endswith(".local"):
        raise UsageError(f'"{name}" cannot name an agent; use letters, digits, "-" and "_"')
    if name in profiles.names(store) and not force:
        raise ConflictError(f'there is an agent "{name}" already; choose another name, or use --force')
    path = profiles.file_of(store, name) or profiles.folder_of(store) / f"{name}.yaml"
    profile = Profile(
        command=list(command), setup=setup, format=form, resume=list(resume), pass_env=list(pass_env)
    )
    text = to_yaml(msgspec.to_builtins(profile))
    profiles.parse([(store.label(path), text.encode())])
    with recording(store, f"Add the agent {name}"):
        write_atomically(path, text, overwrite=force)
    return _row(access, name, access.config.agents.default)


def remove(access: Access, name: str, *, force: bool = False) -> str:
    """Returns the file that it removed. Without `force`, refuses while anything needs the agent."""
    from px0.history.changes import recording

    store = access.store
    path = profiles.file_of(store, name)
    if path is None:
        profiles.find(store, name)
        raise RefusedError(f"the agent {name} is built in, and cannot be removed")
    if not force and name not in profiles.BUILT_IN and (users := _users_of(access, name)):
        raise RefusedError(
            f"the agent {name} is named by {', '.join(users)}; change that first, or use --force"
        )
    with recording(store, f"Remove the agent {name}"):
        path.unlink()
    return store.label(path)


def _users_of(access: Access, name: str) -> list[str]:
    access.refresh()
    entries = catalog.select(access.db, "file IS NOT NULL AND json_extract(spec, '$.agent') = ?", name)
    return [entry.id for entry in entries] + (
        ["agents.default"] if access.config.agents.default == name else []
    )


def set_default(access: Access, name: str) -> AgentRow:
    from px0.ops.settings import set_value

    profiles.find(access.store, name)
    set_value(access, "agents.default", name)
    return _row(access, name, name)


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
