"""What follows a run: its hooks, its ping and its pausing, each in the environment that the run had."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from px0.actions import channels, create, notify
from px0.actions.context import RunContext, memory_of
from px0.actions.courier.parcel import hook_timeout
from px0.actions.failure import ActionError, report_of
from px0.durations import spell
from px0.errors import Px0Error
from px0.files import make_folder, open_private, write_private
from px0.process import Child, Ending, describe_exit
from px0.run import environment
from px0.run.outcome import as_upstream
from px0.run.runfiles import Kept, Report, read_small
from px0.run.runlog import RunLog
from px0.state import runs
from px0.state.database import Database
from px0.state.deliveries import Kind
from px0.state.memory import recall
from px0.state.runs import Plan, Run
from px0.workflow.catalog import decode_spec
from px0.workflow.secrets import read_env_file
from px0.yamlfile.kinds import argv_of

_LEAST_LOGGED = 4096
_MOST_LOGGED = 1 << 20


class Hook(NamedTuple):
    kind: Kind
    context: RunContext
    run: Run
    log: RunLog


def follow(db: Database, kind: Kind, plan: Plan) -> Report | None:
    """Returns how it failed, if it did. It takes over this process's environment."""
    run = runs.get(db, plan["run"])
    if run is None:
        return {"error": "the record of its run is gone", "permanent": True}
    plan = plan | {"upstream": as_upstream(run)}
    with TemporaryDirectory(prefix="hook-", dir=make_folder(db.store.scratch)) as folder:
        secrets, lack = _secrets(db, plan)
        os.environ.update(_environment(db, plan, run, secrets, Path(folder)))
        context = RunContext(db, plan, secrets=secrets.values())
        log = RunLog(f"{folder}/hook", _room_in_log(plan), context.masker, echo=False)
        try:
            # A missing env_file may be the very failure that these are there to report.
            if lack and kind not in (Kind.FAILURE_RUN, Kind.PING, Kind.PAUSE):
                raise lack
            _STEPS[kind](Hook(kind, context, run, log))
        except Px0Error as error:
            log.say(f"{kind} failed: {error}")
            return report_of(error, context.masker)
        finally:
            log.end_attempt()
            _append(plan["log"] + Kept.LOG, read_small(log.log.path, -1))
    return None


def _secrets(db: Database, plan: Plan) -> tuple[dict[str, str], Px0Error | None]:
    try:
        return read_env_file(db.store, decode_spec(plan["spec"])), None
    except Px0Error as error:
        return {}, error


def _environment(db: Database, plan: Plan, run: Run, secrets: dict[str, str], folder: Path) -> dict[str, str]:
    """The run's own files went when it ended, so it gets others, in `folder`."""
    memory = memory_of(db, plan)
    given = environment.of_run(db.store, plan, memory) | {"PX0_ATTEMPT": str(run.attempts)}
    for name, value in given.items():
        if value.startswith(f"{db.store.scratch}/"):
            given[name] = str(folder / os.path.basename(value))
    write_private(given["PX0_ITEMS_FILE"], read_small(plan["log"] + Kept.ITEMS, -1) or b"[]")
    write_private(given["PX0_CARRY_IN"], memory.carry or b"")
    return environment.declared(secrets | plan["env"], environment.base(db.store)) | given


def _room_in_log(plan: Plan) -> int:
    used = 0
    with suppress(OSError):
        used = os.path.getsize(plan["log"] + Kept.LOG)
    return max(_LEAST_LOGGED, min(plan["log_limit"] - used, _MOST_LOGGED))


def _append(path: str, content: bytes | None) -> None:
    """A log that cannot be written is no reason to deliver again."""
    if content:
        with suppress(OSError), open(path, "a+b", opener=open_private) as file:
            last = os.pread(file.fileno(), 1, max(0, file.tell() - 1))
            file.write(content if last in (b"", b"\n") else b"\n" + content)


def _command(hook: Hook) -> None:
    context, log = hook.context, hook.log
    own = (context.workflow.on_success if hook.kind is Kind.SUCCESS_RUN else context.workflow.on_failure).run
    command = own or context.config.notify.run
    if not command:
        return
    log.say(hook.kind)
    # The store's own command is written for no workdir, and must be able to report a missing one.
    child = Child(argv_of(command), cwd=context.plan["workdir"] if own else context.store.home)
    timeout = hook_timeout(context.plan)
    ending = child.wait(log.stdout, log.stderr, timeout=timeout)
    log.end_attempt()
    if ending is Ending.TIMED_OUT:
        raise ActionError(f"it timed out after {spell(timeout)}")
    if child.exit_code:
        raise ActionError(f"it {describe_exit(child.exit_code)}")


def _create(hook: Hook) -> None:
    for line in create.make_all(hook.context):
        hook.log.say(f"{hook.kind}: {line}")


def _webhook(hook: Hook) -> None:
    from px0.actions import exchange, webhook

    assert hook.context.workflow.on_success.webhook
    request = webhook.request_of(hook.context, hook.context.workflow.on_success.webhook)
    exchange.send(hook.context, request, patience=45)
    hook.log.say(f"{hook.kind}: sent")


def _notify(hook: Hook) -> None:
    route, message = notify.compose(hook.context, hook.context.workflow.on_success.notify)
    channels.send(hook.context.config, route, message)
    hook.log.say(f"{hook.kind}: sent to {route}")


def _ping(hook: Hook) -> None:
    from px0.actions import ping

    ping.end(hook.context, hook.run)


def _pause(hook: Hook) -> None:
    from px0.history.changes import recording
    from px0.workflow.pausing import set_enabled

    store, workflow_id = hook.context.store, hook.run.workflow
    if not recall(hook.context.db, workflow_id).pausing:
        return  # it has succeeded or been resumed since
    try:
        with recording(store, f"Pause {workflow_id} after its failures"):
            set_enabled(store, workflow_id, False)
    except OSError as error:
        raise ActionError(f"its .local file cannot be written: {error.strerror}") from None
    hook.log.say(f"{hook.kind}: paused {workflow_id}")


_STEPS: dict[Kind, Callable[[Hook], None]] = {
    Kind.SUCCESS_RUN: _command,
    Kind.FAILURE_RUN: _command,
    Kind.SUCCESS_CREATE: _create,
    Kind.SUCCESS_WEBHOOK: _webhook,
    Kind.SUCCESS_NOTIFY: _notify,
    Kind.PING: _ping,
    Kind.PAUSE: _pause,
}
