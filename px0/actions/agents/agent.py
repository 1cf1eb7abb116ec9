"""Putting one prompt to an agent: its command line, its environment, and whether it answered."""

import os
import re
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from px0.actions.agents import profiles, replies
from px0.actions.agents.profiles import BuiltIn, Format
from px0.actions.agents.replies import Reply
from px0.durations import spell
from px0.errors import NotFoundError, Px0Error
from px0.files import make_folder
from px0.outlet import Sink
from px0.process import Captured, capture, describe_exit
from px0.store import Store
from px0.workflow.model import Workflow
from px0.workflow.secrets import read_env_file
from px0.yamlfile.kinds import argv_of, listed

MAX_ARGUMENT = 128 * 1024 - 1
"""Linux's limit for one argument, held to everywhere so that a profile works alike on each machine."""
MAX_OUTPUT = 64 << 20
_API_KEY = re.compile(r".+_API_KEY|ANTHROPIC_AUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK")
_LONGEST_CAUSE = 500


class Exchange(NamedTuple):
    reply: Reply
    failure: str | None
    """A sentence that names the agent; None if it answered."""
    printed: Captured


class Agent:
    def __init__(
        self,
        store: Store,
        name: str,
        env: Mapping[str, str],
        workflow: Workflow | None = None,
        arguments: Sequence[str] = (),
    ) -> None:
        """`workflow` is the one on whose behalf it works, which may ask for API keys."""
        self.store, self.name, self.profile = store, name, profiles.find(store, name)
        self.withheld = self._keys_not_asked_for(env, workflow)
        self.env = {variable: value for variable, value in env.items() if variable not in self.withheld}
        self.command = list(self.profile.command)
        options = {argument.partition("=")[0] for argument in arguments}
        if isinstance(self.profile, BuiltIn) and options.isdisjoint(self.profile.lifted_by):
            self.command += self.profile.restraint
            self.env = self.profile.restraint_env | self.env
        self.command += arguments

    def _keys_not_asked_for(self, env: Mapping[str, str], workflow: Workflow | None) -> list[str]:
        """A key that is inherited by accident moves a subscriber to metered billing."""
        keys = set(filter(_API_KEY.fullmatch, env)) - set(self.profile.pass_env)
        if workflow:
            required = workflow.when.requires.env if workflow.when.requires else None
            keys -= {*workflow.env, *listed(required)}
            if keys:
                keys -= read_env_file(self.store, workflow).keys()
        return sorted(keys)

    def program(self) -> str:
        if found := profiles.program_of(self.store, self.profile, self.env):
            return os.path.abspath(found)
        raise NotFoundError(profiles.why_missing(self.name, self.profile))

    def _env_in(self, folder: Path) -> dict[str, str]:
        # Some agents take their folder from PWD rather than from the system.
        return self.env | {"PWD": str(folder)}

    def set_up(self, folder: Path, timeout: float | None = None) -> str:
        """Returns what the profile's `setup` printed."""
        if not self.profile.setup:
            return ""
        place = shlex.quote(str(folder)) if isinstance(self.profile.setup, str) else str(folder)
        argv = _filled(argv_of(self.profile.setup), {"workbench": place})
        argv[0] = str(self.store.resolve(argv[0])) if "/" in argv[0] else argv[0]
        done = capture(argv, timeout=timeout, env=self._env_in(folder), cwd=folder)
        if done.failure:
            raise Px0Error(f"the setup of the agent {self.name} {done.failure}")
        return done.stdout.decode(errors="replace") + done.stderr

    def send(
        self,
        prompt: str,
        folder: Path,
        *,
        session: str | None = None,
        timeout: float | None = None,
        on_text: Sink | None = None,
        on_stderr: Sink | None = None,
    ) -> Exchange:
        """With a `session`, continues it. `on_text` gets the answer of a plain-text agent as it comes."""
        content = prompt.encode(errors="replace")
        argv = [self.program(), *self.command[1:], *(() if session is None else self.profile.resume)]
        values = {"prompt": content.decode().replace("\0", "\ufffd"), "workbench": str(folder)}
        in_argument, in_file = (any(mark in part for part in argv) for mark in ("{prompt}", "{prompt_file}"))
        with ExitStack() as stack:
            if in_file:
                scratch = make_folder(self.store.scratch)
                file = stack.enter_context(tempfile.NamedTemporaryFile(dir=scratch, suffix=".md"))
                file.write(content)
                file.flush()
                values["prompt_file"] = file.name
            argv[1:] = _filled(argv[1:], values | ({} if session is None else {"session": session}))
            if max(len(os.fsencode(part)) for part in argv) > MAX_ARGUMENT:
                raise Px0Error(
                    f"the prompt is longer than the limit of 128 KiB for an argument; have the agent "
                    f"{self.name} read it from its standard input or from {{prompt_file}}"
                )
            printed = capture(
                argv,
                timeout=timeout,
                env=self._env_in(folder),
                cwd=folder,
                stdin=None if in_argument or in_file else content,
                limit=MAX_OUTPUT,
                on_stdout=on_text if self.profile.format is Format.TEXT else None,
                on_stderr=on_stderr,
            )
        reply = replies.read(self.profile.format, printed.stdout.decode(errors="replace"))
        if printed.timed_out:
            failure: str | None = f"did not answer within {spell(timeout or 0)}"
        else:
            failure = _failure(self.profile.format, reply, printed.exit_code, printed.stderr)
        return Exchange(reply, failure and f"the agent {self.name} {failure}", printed)


def _filled(argv: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """In one pass, so that a value which looks like a placeholder stays as it is."""
    return [re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), part) for part in argv]


def _failure(form: Format, reply: Reply, exit_code: int, stderr: str) -> str | None:
    # An agent that fails early may put its JSON on standard error.
    error = reply.error or (replies.read(form, stderr).error if exit_code else None)
    if exit_code:
        last_lines = (stderr.strip() or (reply.answer or "").strip()).splitlines()[-1:]
        return ": ".join([describe_exit(exit_code), *map(_shortened, [error] if error else last_lines)])
    if error:
        return f"reported an error: {_shortened(error)}"
    if reply.denied and not (reply.answer or "").strip():
        return f"gave no answer after it was denied {', '.join(reply.denied)}; allow that with agent_args"
    return "ended without an answer" if reply.answer is None else None


def _shortened(cause: str) -> str:
    """Cut between words, as half of a secret would not be masked."""
    text = " ".join(cause.split())
    return text if len(text) <= _LONGEST_CAUSE else text[:_LONGEST_CAUSE].rpartition(" ")[0] + " …"
