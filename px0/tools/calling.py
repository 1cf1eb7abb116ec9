"""Asking a source once, in a process of its own and under a time limit."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from px0.durations import spell
from px0.errors import Px0Error
from px0.process import Captured, capture
from px0.run import environment
from px0.store import Store
from px0.tools import results
from px0.tools.protocol import MOST_CACHED, Reply, Request, SourceError
from px0.workflow.model import Watch, Workflow
from px0.workflow.secrets import read_env_file
from px0.yamlfile.kinds import argv_of

TIMEOUT = 60.0


class Answer(NamedTuple):
    """What a source printed. Reading it takes CPU, and is left to the caller's thread."""

    printed: Captured
    is_reply: bool
    usual_key: str | None = None

    def read(self) -> Reply:
        if not self.is_reply:
            return Reply(result=results.parse(self.printed.stdout.decode("utf-8-sig", errors="replace")))
        reply = msgspec.json.decode(self.printed.stdout, type=Reply)
        if reply.error:
            # An MCP server that dies explains itself only on its stderr.
            said = [f"(last words: {line})" for line in self.printed.stderr.strip().splitlines()[-1:]]
            raise SourceError(msgspec.structs.replace(reply, error=" ".join([reply.error, *said])))
        return reply


class Caller(NamedTuple):
    """The surroundings in which a source is asked."""

    store: Store
    env: dict[str, str]
    workdir: Path
    declared: list[str]

    @classmethod
    def alone(cls, store: Store) -> "Caller":
        return cls(store, environment.base(store), store.home if store.home.is_dir() else Path.cwd(), [])

    @classmethod
    def of_workflow(cls, store: Store, workflow_id: str, workflow: Workflow) -> "Caller":
        own = read_env_file(store, workflow) | workflow.env
        env = environment.declared(own, environment.base(store)) | {"PX0_WORKFLOW": workflow_id}
        return cls(store, env, store.resolve(workflow.workdir), list(own))

    def ask(self, watch: Watch, cache: str | None = None) -> Answer:
        if watch.command:
            return Answer(self._run("the command", argv_of(watch.command), None), False)
        from px0.tools import registry

        name = watch.tool or ""
        tool = registry.find_read_only(self.store, name)
        if isinstance(tool, registry.BuiltIn):
            request = Request(tool=name, args=watch.args, declared=self.declared, cache=cache)
            return self.send(name, request)._replace(usual_key=tool.key)
        if tool.file.command:
            return Answer(self._run(name, argv_of(tool.file.command), msgspec.json.encode(watch.args)), False)
        return self.send(name, Request.to_server(tool.file, tool.member, watch.args))

    def send(self, name: str, request: Request) -> Answer:
        # The worker holds the result itself to the limit.
        argv, limit = self.store.command("px0.tools.worker"), results.LIMIT + 2 * MOST_CACHED
        return Answer(self._run(name, argv, msgspec.json.encode(request), limit), True)

    def _run(
        self, name: str, argv: Sequence[str], stdin: bytes | None, limit: int = results.LIMIT
    ) -> Captured:
        printed = capture(argv, timeout=TIMEOUT, env=self.env, cwd=self.workdir, stdin=stdin, limit=limit)
        if printed.timed_out:
            raise Px0Error(f"{name} timed out; the limit for a poll is {spell(TIMEOUT)}")
        if printed.failure:
            raise Px0Error(f"{name} {printed.failure}")
        return printed
