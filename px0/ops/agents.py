"""The agents that prompts go to."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from px0.actions.agents import profiles
from px0.actions.agents.profiles import BuiltIn, Format, Profile
from px0.errors import ConflictError, InvalidError, RefusedError, UsageError
from px0.files import write_atomically
from px0.history.scope import files_of
from px0.masking import Masker, argument_secrets
from px0.ops.access import Access
from px0.run import environment
from px0.workflow import catalog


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
    shown = Masker(argument_secrets(command)).data(command)
    return AgentRow(name, name == default, isinstance(profile, BuiltIn), installed, shown, problem)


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
    if len(command) == 1 and not os.path.exists(store.resolve(command[0])):
        # The whole command line in one pair of quotes.
        with suppress(ValueError):
            command = shlex.split(command[0])
    profile = Profile(
        command=list(command), setup=setup, format=form, resume=list(resume), pass_env=list(pass_env)
    )
    text = to_yaml(msgspec.to_builtins(profile))
    profiles.parse([(store.label(path), text.encode())])
    with recording(store, f"Add the agent {name}", files_of("agents", name)):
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
    with recording(store, f"Remove the agent {name}", files_of("agents", name)):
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
