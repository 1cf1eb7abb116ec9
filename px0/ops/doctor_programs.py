"""The doctor's check that each workflow's programs are on the PATH that the service has."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import psutil

from px0.actions import handlers
from px0.actions.agents import profiles
from px0.daemon import presence
from px0.errors import Px0Error
from px0.installers.crontab import DEFAULT_PATH
from px0.installers.service import Backend
from px0.installers.shellwords import programs_of
from px0.ops.access import Access
from px0.ops.doctor_service import install_command
from px0.ops.findings import Finding, Health
from px0.run import environment
from px0.run.prepare import find_command
from px0.state import installation
from px0.store import Store
from px0.workflow import catalog
from px0.workflow.model import Workflow
from px0.workflow.secrets import peek_at_env_file
from px0.yamlfile.kinds import listed


def service_path(store: Store) -> str:
    """What a run that the daemon or cron starts has as its PATH, which this shell's may well hide."""
    record, daemon = installation.read(store), presence.find(store)
    inherited = os.environ.get("PATH", os.defpath)
    if record:
        inherited = DEFAULT_PATH if record["backend"] == Backend.CRON else ""
    if daemon:
        with suppress(psutil.Error):
            inherited = psutil.Process(daemon.pid).environ().get("PATH", os.defpath)
    return ":".join(
        filter(None, (record["path"] if record else "", inherited, os.path.dirname(sys.executable)))
    )


def programs(access: Access) -> Iterator[Finding]:
    path, is_sound = service_path(access.store), True
    for entry in catalog.select(access.db, f"file IS NOT NULL AND NOT {catalog.INVALID} ORDER BY id"):
        workflow = entry.workflow
        if workflow is None or (workflow.enabled and not entry.enabled):
            continue
        variables = peek_at_env_file(access.store, workflow) | workflow.env
        env = environment.declared(variables, {"PATH": path})
        for name in dict.fromkeys(_missing(access, workflow, env)):
            is_sound = False
            finding = _finding(access, entry.id, name, has_own_path="PATH" in variables)
            yield finding if workflow.enabled else finding._replace(health=Health.WARNING)
    if is_sound:
        yield Finding(Health.OK, "the workflows' programs are on the PATH that runs get")


def _commands(access: Access, workflow: Workflow) -> Iterator[str | list[str]]:
    yield from workflow.commands
    # A handler or an agent that does not exist is for validation to name.
    with suppress(Px0Error):
        if workflow.handler:
            yield [str(handlers.find(access.store, workflow.handler))]
        elif workflow.is_prompt:
            yield list(profiles.find(access.store, workflow.agent or access.config.agents.default).command)


def _missing(access: Access, workflow: Workflow, env: dict[str, str]) -> Iterator[str]:
    optional = listed(workflow.when.requires.commands) if workflow.when.requires else []
    for command in _commands(access, workflow):
        for name in programs_of(command):
            if file := find_command(access.store, workflow, name, env):
                interpreter = _interpreter_of(file)
                if interpreter and not find_command(access.store, workflow, interpreter, env):
                    yield interpreter
            elif name not in optional:
                yield name


def _interpreter_of(file: str) -> str | None:
    with suppress(OSError), open(file, "rb") as script:
        if script.read(2) == b"#!" and (words := os.fsdecode(script.readline(256)).split()):
            if os.path.basename(words[0]) != "env":
                return words[0]
            return next((word for word in words[1:] if not word.startswith("-") and "=" not in word), None)
    return None


def _finding(access: Access, workflow_id: str, name: str, *, has_own_path: bool) -> Finding:
    edit = f"px0 workflows edit {shlex.quote(workflow_id)}"
    if "/" in name:
        return Finding(Health.FAILED, f"{workflow_id}: {name} is missing, or is not executable", edit)
    here, record = shutil.which(name), installation.read(access.store)
    whose = "its own PATH" if has_own_path else "the PATH that runs get"
    message = f'{workflow_id}: "{name}" is not on {whose}' + (f"; this shell has {here}" if here else "")
    if not here or has_own_path:
        return Finding(
            Health.FAILED, message if here else f"{message}; install it, or give its full path", edit
        )
    if record is None:
        return Finding(Health.FAILED, message, "px0 daemon restart")
    fix = partial(_add_to_path, access.store, os.path.dirname(os.path.abspath(here)))
    return Finding(Health.FAILED, message, install_command(Backend(record["backend"])), fix)


def _add_to_path(store: Store, folder: str) -> None:
    """Last, so that every program that was found before is still the one that runs."""
    if (record := installation.read(store)) and folder not in record["path"].split(":"):
        record["path"] += f":{folder}"
        installation.write(store, record)
