"""A run's first step, when it needs more than the standard library: secrets, slow gates, the output path."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping

from px0.actions import handlers
from px0.errors import Px0Error
from px0.failures import explain
from px0.process import capture
from px0.run import environment
from px0.run.admit import Decision, Verdict
from px0.run.runfiles import Preparation
from px0.state.database import Database
from px0.state.runs import Reason
from px0.store import Store
from px0.workflow.model import Workflow
from px0.workflow.secrets import read_env_file
from px0.yamlfile.kinds import argv_of, listed

CHECK_TIMEOUT = 300


def slow_objections(store: Store, workflow: Workflow, env: Mapping[str, str]) -> Iterator[Verdict]:
    """The gates that the loop cannot ask, as they need the run's environment or run a command."""
    if requires := workflow.when.requires:
        missing = [
            *(
                f"the command {name}"
                for name in listed(requires.commands)
                if not find_command(store, workflow, name, env)
            ),
            *(f"the variable {name}" for name in listed(requires.env) if not env.get(name)),
            *(f"the tool {name}" for name in listed(requires.tools) if not _has_tool(store, name)),
        ]
        if missing:
            yield Verdict(Decision.SKIP, Reason.REQUIRES, f"it requires {' and '.join(missing)}")
    if workflow.when.check:
        answer = capture(
            argv_of(workflow.when.check), timeout=CHECK_TIMEOUT, env=env, cwd=store.resolve(workflow.workdir)
        )
        # A check that cannot be run is broken, not a no: as a skip it would go unnoticed for ever.
        if answer.timed_out or answer.exit_code in (126, 127):
            raise Px0Error(f"when.check {answer.failure}")
        if answer.failure:
            yield Verdict(Decision.SKIP, Reason.CHECK, f"its check {answer.failure}")


def find_command(store: Store, workflow: Workflow, name: str, env: Mapping[str, str]) -> str | None:
    path = str(store.resolve(workflow.workdir) / os.path.expanduser(name)) if "/" in name else name
    return shutil.which(path, path=env.get("PATH"))


def _has_tool(store: Store, name: str) -> bool:
    from px0.tools.registry import exists

    return exists(store, name)


def prepare(db: Database, run_id: str, prepared: Preparation) -> None:
    """Fills in `prepared` step by step, so that the secrets are known even if a later step fails."""
    from px0.actions.context import RunContext

    store = db.store
    context = RunContext.of_open_run(db, run_id)
    workflow = context.workflow
    if workflow.env_file:
        secrets = read_env_file(store, workflow)
        prepared.update({"env": secrets, "secrets": list(secrets.values())})
        own = {name: value for name, value in secrets.items() if name not in workflow.env}
        os.environ.update(environment.declared(own, os.environ))
    prepared["secrets"] = [*prepared.get("secrets", ()), *context.masker.secrets]
    if workflow.handler:
        handlers.find(store, workflow.handler)
    if context.plan["alerts"] and (objection := next(slow_objections(store, workflow, os.environ), None)):
        prepared["skip"] = [str(objection.reason), objection.detail]
        return
    if output := context.output_path():
        prepared["output"] = str(output)
    if workflow.ping:
        from px0.actions import ping

        ping.start(context)


def main() -> None:
    store, (run_id,) = Store.from_argv()
    prepared = Preparation()
    try:
        with Database(store, durable=False) as db:
            prepare(db, run_id, prepared)
    except (Px0Error, OSError) as error:
        prepared["error"] = explain(error, store)
    print(json.dumps(prepared))


if __name__ == "__main__":
    main()
