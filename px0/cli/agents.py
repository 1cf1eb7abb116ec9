"""`px0 agents` and `px0 judge`."""

import os
import shlex
import sys
from typing import Annotated

import typer

from px0.actions.agents.profiles import Format
from px0.cli import output
from px0.cli.output import Json
from px0.durations import seconds
from px0.errors import Exit, Px0Error, UsageError
from px0.ops.access import opened

AgentName = Annotated[str, typer.Argument(metavar="AGENT", help="An agent's name.")]
_BROKEN_CHECK = 126
"""The shell's code for a command that could not be run. `when.check` takes any ordinary failure for a no."""


def list_agents(as_json: Json = False) -> None:
    """List the agents, and whether each is installed."""
    from px0.ops import agents

    with opened() as access:
        rows = agents.list_agents(access)
    if as_json:
        output.print_json(rows)
        return
    output.table(
        ("NAME", "DEFAULT", "KIND", "STATE", "COMMAND"),
        (
            (
                row.name,
                "yes" if row.default else None,
                "built-in" if row.built_in else "yours",
                "ok" if row.installed else "not installed" if row.command else "invalid",
                shlex.join(row.command) or row.problem,
            )
            for row in rows
        ),
    )


def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What workflows will call it.")],
    command: Annotated[
        list[str],
        typer.Argument(
            metavar="COMMAND",
            help="After --, its argv. The prompt goes to stdin, or in place of {prompt} or {prompt_file}.",
        ),
    ],
    setup: Annotated[str | None, typer.Option(help="A shell command to run in its folder first.")] = None,
    form: Annotated[Format, typer.Option("--format", help="Plain text, or that agent's JSON.")] = Format.TEXT,
    resume: Annotated[
        list[str] | None,
        typer.Option(metavar="ARG", help="An argument that continues {session}; repeatable."),
    ] = None,
    pass_env: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An API key that it may inherit; repeatable.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an agent of that name.")] = False,
    as_json: Json = False,
) -> None:
    """Add an agent of your own: px0 agents add local -- ollama run llama3"""
    from px0.ops import agents

    with opened() as access:
        row = agents.add(
            access,
            name,
            command,
            setup=setup,
            form=form,
            resume=resume or (),
            pass_env=pass_env or (),
            force=force,
        )
    output.report(row, f"Added {name}. Use it with `agent: {name}`, or `px0 agents default {name}`.", as_json)
    if row.problem:
        output.warn(f"warning: {row.problem}")


def remove(
    name: AgentName,
    force: Annotated[bool, typer.Option("--force", help="Even if workflows use it.")] = False,
    as_json: Json = False,
) -> None:
    """Remove an agent of your own."""
    from px0.ops import agents

    with opened() as access:
        file = agents.remove(access, name, force=force)
    output.report({"name": name, "removed": file}, f"Removed {file}.", as_json)


def default(
    name: Annotated[str | None, typer.Argument(metavar="[AGENT]", help="The new default.")] = None,
    as_json: Json = False,
) -> None:
    """Show or set the agent of prompts that name none."""
    from px0.ops import agents

    with opened() as access:
        if name is None:
            output.report({"default": access.config.agents.default}, access.config.agents.default, as_json)
            return
        row = agents.set_default(access, name)
    output.report({"default": name}, f"The default agent is {name}.", as_json)
    if row.problem:
        output.warn(f"warning: {row.problem}")


def judge(
    question: Annotated[str, typer.Argument(help="Something that yes or no answers.")],
    agent: Annotated[str | None, typer.Option(metavar="AGENT", help="Default: agents.default.")] = None,
    timeout: Annotated[str, typer.Option(metavar="DURATION", help="How long to wait for it.")] = "2m",
    as_json: Json = False,
) -> None:
    """Ask an agent a yes/no question about stdin. Yes exits 0, and no 75."""
    from px0.ops import asking

    in_run = "PX0_RUN_ID" in os.environ
    try:
        patience = _seconds(timeout)
        material = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(asking.MAX_MATERIAL + 1)
        with opened() as access:
            verdict = asking.judge(access, question, material, agent, timeout=patience)
    except Px0Error as error:
        if not in_run:
            raise
        output.warn(f"px0: {error}")
        if as_json:
            output.print_json({"error": output.printable(str(error)), "problems": []})
        raise typer.Exit(_BROKEN_CHECK) from None
    if as_json:
        output.print_json(verdict)
    else:
        # A run's stdout is its result, and the last line of a check's stderr is why it skipped.
        (output.warn if in_run else output.say)(f"{'yes' if verdict.yes else 'no'}: {verdict.reason}")
    if not verdict.yes:
        raise typer.Exit(Exit.NOT_RUN)


def _seconds(timeout: str) -> float:
    try:
        return seconds(timeout)
    except ValueError as error:
        raise UsageError(f"--timeout: {error}") from None
