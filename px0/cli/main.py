"""Choosing the command, and turning what goes wrong into a sentence and an exit code."""

import io
import os
import sqlite3
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from px0 import __version__
from px0.cli import output
from px0.cli.commands import COMMANDS, GROUPS
from px0.errors import Exit, Px0Error
from px0.problems import ProblemsError


def _root(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    if version:
        output.report({"version": __version__}, f"px0 {__version__}", as_json)
        raise typer.Exit


def _new_app(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def build(names: Iterable[str] = COMMANDS) -> typer.Typer:
    """The application with only these commands."""
    root = _new_app(
        "px0 runs your machine's recurring work: every fire is accounted for, and none runs twice."
    )
    root.callback(invoke_without_command=True)(_root)
    groups = {"": root}
    for name in names:
        group, _, verb = name.rpartition(" ")
        if group not in groups:
            groups[group] = _new_app(GROUPS[group])
            root.add_typer(groups[group], name=group)
        module, _, function = COMMANDS[name].partition(":")
        command = getattr(import_module(f"px0.cli.{module}"), function)
        groups[group].command(verb, short_help=command.__doc__.partition("\n")[0])(command)
    return root


def _needed_for(arguments: list[str]) -> list[str]:
    for length in (2, 1):
        if (name := " ".join(arguments[:length])) in COMMANDS:
            return [name]
    if arguments[:1] == ["--version"]:
        return []
    return [name for name in COMMANDS if arguments[:1] == name.split()[:1]] or list(COMMANDS)


def run(arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    wants_json = "--json" in arguments
    if wants_json and arguments[0] == "--json":
        arguments = [*arguments[1:], "--json"]
    try:
        try:
            build(_needed_for(arguments))(args=arguments, prog_name="px0")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except SystemExit as ending:
        return ending.code if isinstance(ending.code, int) else Exit.DONE
    except (Px0Error, OSError, sqlite3.Error, UnicodeEncodeError) as error:
        return _report(error, wants_json)
    return Exit.DONE


def _report(error: Exception, as_json: bool) -> int:
    from px0.failures import explain
    from px0.store import Store

    message = explain(error, Store.locate())
    problems = error.problems if isinstance(error, ProblemsError) else []
    output.warn(message if problems else f"px0: {message}")
    if as_json:
        output.print_json({"error": output.printable(message), "problems": problems})
    return error.exit_code if isinstance(error, Px0Error) else Exit.FAILED
