"""Agent profiles: the built-in ones, and the store's own in agents/."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from msgspec import field

from px0.errors import InvalidError, NotFoundError
from px0.phrasing import nearest
from px0.store import Store
from px0.workflow import folder
from px0.yamlfile.document import Document
from px0.yamlfile.kinds import Argv, Command, Section, Variable, about
from px0.yamlfile.sources import Sources, read_sources

_INTERPRETER = re.compile(r"(ba|da|z|k|fi)?sh|python[\d.]*|node|perl|ruby")


class Format(StrEnum):
    """What an agent prints: its answer alone, or the JSON of the program of that name."""

    TEXT = "text"
    CLAUDE = "claude"
    CODEX = "codex"
    GEMINI = "gemini"
    OPENCODE = "opencode"


class Profile(Section):
    command: Annotated[Argv, about("May hold `{prompt}`, `{prompt_file}` and `{workbench}`.")]
    setup: Annotated[Command | None, about("Runs in the agent's folder before it.")] = None
    format: Annotated[Format, about("What it prints.")] = Format.TEXT
    resume: Annotated[list[str], about("Arguments that continue `{session}`.")] = field(default_factory=list)
    pass_env: Annotated[list[Variable], about("API keys that it may inherit.")] = field(default_factory=list)


class BuiltIn(Profile, frozen=True, kw_only=True):
    restraint: list[str]
    """Arguments that keep it from changing anything."""
    lifted_by: list[str]
    """Options in `agent_args` that take the restraint's place, as these programs refuse to get both."""
    restraint_env: dict[str, str] = field(default_factory=dict)


BUILT_IN = {
    "claude": BuiltIn(
        command=["claude", "-p", "--output-format", "json"],
        restraint=["--permission-mode", "dontAsk"],
        lifted_by=["--permission-mode", "--dangerously-skip-permissions"],
        format=Format.CLAUDE,
        resume=["--resume", "{session}"],
    ),
    "codex": BuiltIn(
        command=["codex", "exec", "--json", "--skip-git-repo-check"],
        restraint=["--sandbox", "read-only"],
        lifted_by=["--sandbox", "-s", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox"],
        format=Format.CODEX,
        resume=["resume", "{session}", "-"],
    ),
    "gemini": BuiltIn(
        # It refuses to work in a folder that nobody has trusted, which a new workbench always is.
        command=["gemini", "--output-format", "json", "--skip-trust"],
        restraint=["--approval-mode", "default"],
        lifted_by=["--approval-mode", "--yolo", "-y"],
        format=Format.GEMINI,
        resume=["--resume", "{session}"],
    ),
    "opencode": BuiltIn(
        command=["opencode", "run", "--format", "json"],
        restraint=["--agent", "plan"],
        # Its plan agent may not edit, but may run any shell command.
        restraint_env={"OPENCODE_PERMISSION": '{"bash": "deny"}'},
        lifted_by=["--agent"],
        format=Format.OPENCODE,
        resume=["--session", "{session}"],
    ),
}


def folder_of(store: Store) -> Path:
    return store.home / "agents"


def names(store: Store) -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *folder.group(folder.names_in(folder_of(store)))]))


def file_of(store: Store, name: str) -> Path | None:
    files = [file for file in folder.names_of(folder_of(store), name) if not folder.is_override(file)]
    if len(files) > 1:
        raise InvalidError(f"agents/ has both {files[0]} and {files[1]}; keep one")
    return folder_of(store) / files[0] if files else None


def find(store: Store, name: str) -> Profile:
    """A file wins over the built-in profile of its name. Raises NotFoundError, or InvalidError."""
    if path := file_of(store, name):
        return parse(read_sources(path, store.label(path)))
    if name in BUILT_IN:
        return BUILT_IN[name]
    known = names(store)
    hint = nearest(name, known) or f"; choose one of {', '.join(known)}, or make it with `px0 agents add`"
    raise NotFoundError(f'there is no agent "{name}"{hint}')


def parse(sources: Sources) -> Profile:
    document = Document(Profile, sources)
    if document.value and not document.problems:
        for key, message in _mistakes(document.value):
            document.report(key, message)
    return document.valid()


def _mistakes(profile: Profile) -> Iterator[tuple[str, str]]:
    if "{prompt}" in profile.command[0] or not profile.command[0].strip():
        yield "command", "must start with a program"
    if "{prompt}" in _inline_script(profile.command):
        remedy = """pass it as an argument: [sh, -c, 'agent "$1"', sh, "{prompt}"]"""
        yield "command", f"has {{prompt}} inside a script, which would run what it says; {remedy}"
    if profile.format is Format.TEXT and any("{session}" in argument for argument in profile.resume):
        yield "resume", "has {session}, but plain text names no session; set `format`, or resume by folder"


def _inline_script(argv: list[str]) -> str:
    interprets = False
    for argument, following in pairwise(argv):
        if interprets and re.fullmatch(r"-[a-z]*[ce][a-z]*", argument) and not following.startswith("-"):
            return following
        # Only its own options count, not those of a script file that it is given.
        is_its_option = interprets and (argument.startswith("-") or argument == "pipefail")
        interprets = is_its_option or bool(_INTERPRETER.fullmatch(os.path.basename(argument)))
    return ""


def program_of(store: Store, profile: Profile, env: Mapping[str, str]) -> str | None:
    """Where its program is, if it is installed. A relative path starts at the store."""
    program = profile.command[0]
    return shutil.which(store.resolve(program) if "/" in program else program, path=env.get("PATH"))


def why_missing(name: str, profile: Profile) -> str:
    program = profile.command[0]
    cause = "is not an executable file" if "/" in program else "is not on the PATH"
    return f'the agent {name} needs "{program}", which {cause}; install it, or see `px0 agents list`'
