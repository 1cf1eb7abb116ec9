"""The `prompt` and `prompt_file` actions. Standard output gets the agent's answer, and nothing else."""

import shlex
import signal
import sys
from pathlib import Path

from px0.actions.agents import prompt_text, sessions, workbench
from px0.actions.agents.agent import Agent, Exchange
from px0.actions.agents.profiles import Format
from px0.actions.agents.sessions import Conversation
from px0.actions.context import RunContext
from px0.actions.failure import ActionError
from px0.errors import Exit, InvalidError, NotFoundError
from px0.files import make_folder, write_private
from px0.masking import Masker, argument_secrets
from px0.run.runfiles import Kept
from px0.workflow.model import Session


def preview(context: RunContext) -> str:
    command = _agent_of(context).command
    return f"{shlex.join(Masker(argument_secrets(command)).data(command))}\n\n{prompt_text.compose(context)}"


def perform(context: RunContext) -> int:
    try:
        agent = _agent_of(context)
        agent.program()
        prompt = prompt_text.compose(context)
    except (InvalidError, NotFoundError) as error:
        raise ActionError(str(error), permanent=True) from None
    shown = context.masker.text(prompt).encode(errors="replace")
    write_private(context.plan["log"] + Kept.PROMPT, shown)
    _log(f"the prompt for {agent.name}")
    _to_log(shown)
    if agent.withheld:
        _log(f"not passed on, as neither the workflow nor the profile asks: {', '.join(agent.withheld)}")

    earlier = _conversation_to_continue(context, agent)
    folder = _furnished_folder(context, agent, earlier)
    # A timeout signals the agent too. Outliving it lets what it has spent so far be recorded.
    signal.signal(signal.SIGTERM, lambda *_: None)
    exchange = _send(agent, prompt, folder, earlier)
    if earlier and exchange.failure and sessions.is_gone(exchange.failure + exchange.printed.stderr):
        _log(f"{agent.name} no longer has the session, so a new one begins")
        earlier = None
        exchange = _send(agent, prompt, folder, None)
    _account(context, agent, exchange, folder, earlier)
    return _conclude(context, agent, exchange)


def _agent_of(context: RunContext) -> Agent:
    workflow = context.workflow
    name = workflow.agent or context.config.agents.default
    return Agent(context.store, name, context.env, workflow, workflow.agent_args)


def _continues(context: RunContext, agent: Agent) -> bool:
    return context.workflow.session is Session.CONTINUE and bool(agent.profile.resume)


def _conversation_to_continue(context: RunContext, agent: Agent) -> Conversation | None:
    workflow_id = context.plan["workflow"]
    earlier = sessions.remembered(context.db, workflow_id) if _continues(context, agent) else None
    if earlier is None or (earlier.agent, earlier.repositories) != (
        agent.name,
        context.workflow.repositories,
    ):
        return None
    if context.workflow.workbench:
        return earlier if Path(earlier.folder).parent == context.store.workbenches / workflow_id else None
    return earlier if earlier.folder == context.plan["workdir"] else None


def _furnished_folder(context: RunContext, agent: Agent, earlier: Conversation | None) -> Path:
    plan = context.plan
    if not context.workflow.workbench:
        folder = Path(plan["workdir"])
    elif earlier:
        folder = make_folder(Path(earlier.folder))
        folder.touch()
    else:
        folder = workbench.path_of(context.store, plan["workflow"], plan["run"])
        workbench.make_empty(folder)
    if context.workflow.workbench:
        # The state may lie inside a store that is a git repository, which is not the agent's to commit to.
        agent.env["GIT_CEILING_DIRECTORIES"] = str(folder.parent)
    for name, repository in workbench.checkouts(context.workflow.repositories).items():
        _log(workbench.check_out(context.store, repository, folder / name, agent.env))
    _to_log(agent.set_up(folder).encode())
    return folder


def _send(agent: Agent, prompt: str, folder: Path, earlier: Conversation | None) -> Exchange:
    _log(f"{'continuing' if earlier else 'starting'} {agent.name} in {folder}")
    session = earlier.id if earlier else None
    return agent.send(prompt, folder, session=session, on_text=_to_stdout, on_stderr=_to_log)


def _account(
    context: RunContext, agent: Agent, exchange: Exchange, folder: Path, earlier: Conversation | None
) -> None:
    reply, form = exchange.reply, agent.profile.format
    if reply.cost is not None:
        failed = bool(exchange.failure)
        context.report(cost=earlier.cost_of_turn(form, reply.cost, failed=failed) if earlier else reply.cost)
    if reply.denied:
        context.report(denied=list(reply.denied))
        _log(f"{agent.name} was denied {', '.join(reply.denied)}; agent_args can allow more")
    session = reply.session or (earlier.id if earlier else "")
    if not _continues(context, agent):
        context.report(session="")
    elif (earlier or not exchange.failure) and (session or form is Format.TEXT):
        spent = reply.cost or (earlier.spent if earlier else 0)
        conversation = Conversation(agent.name, str(folder), session, spent, context.workflow.repositories)
        context.report(session=conversation.encode())


def _conclude(context: RunContext, agent: Agent, exchange: Exchange) -> int:
    is_streamed = agent.profile.format is Format.TEXT
    if exchange.failure:
        if not is_streamed:
            _to_log(exchange.printed.stdout)
        _log(exchange.failure)
        context.report(error=exchange.failure)
        return exchange.printed.exit_code if exchange.printed.exit_code > 0 else Exit.FAILED
    if not is_streamed and exchange.reply.answer:
        _to_stdout(exchange.reply.answer.rstrip("\n").encode(errors="replace") + b"\n")
    return Exit.DONE


def _to_stdout(content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def _to_log(content: bytes) -> None:
    sys.stderr.buffer.write(content)
    sys.stderr.buffer.flush()


def _log(message: str) -> None:
    _to_log(f"[px0: {message}]\n".encode(errors="replace"))
