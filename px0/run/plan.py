"""Working out a run's plan: all that its supervisor needs, so that it never reads a workflow."""

from contextlib import suppress
from zoneinfo import ZoneInfo

from px0.actions import handlers
from px0.clock import Moment, stamp
from px0.config import Config
from px0.durations import DAY, MINUTE, seconds
from px0.errors import InvalidError
from px0.state.deliveries import Kind
from px0.state.runs import Cause, Plan, Run
from px0.store import Store
from px0.workflow.catalog import Entry
from px0.workflow.model import Action, Workflow
from px0.workflow.secrets import config_secrets, written_secrets
from px0.yamlfile.kinds import argv_of, listed

DEFAULT_TIMEOUT = 30 * MINUTE


def build(
    store: Store, config: Config, entry: Entry, workflow: Workflow, run: Run, zone: ZoneInfo, moment: Moment
) -> Plan:
    by_itself = run.trigger != Cause.MANUAL or run.notes.get("gated", False)
    own_timeout = workflow.timeout or config.runs.timeout
    timeout = seconds(own_timeout) if own_timeout else None if workflow.is_command else DEFAULT_TIMEOUT
    # Nobody is there to notice a reminder that could not be shown; a person at the terminal is.
    keeps_trying = workflow.action is Action.NOTIFY and not workflow.retry.max_attempts and by_itself
    argv = _argv(store, workflow, run.id)
    return {
        "run": run.id,
        "workflow": entry.id,
        "trigger": run.trigger,
        "due_at": run.due_at,
        "late": bool(run.late),
        "missed": run.missed,
        "zone": zone.key,
        "boot": moment.boot,
        "signature": entry.signature,
        "spec": entry.spec or "",
        "argv": argv,
        "stdin": workflow.stdin,
        "workdir": str(store.resolve(workflow.workdir)),
        "env": workflow.env,
        "secrets": written_secrets(workflow) + config_secrets(config),
        "prepare": store.command("px0.run.prepare", run.id)
        if not argv or _needs_preparing(workflow)
        else None,
        "timeout": timeout,
        "stuck_after": None if timeout else seconds(config.runs.stuck_after),
        "max_attempts": None if keeps_trying else workflow.retry.max_attempts or config.runs.max_attempts,
        "retry_for": DAY if keeps_trying else None,
        "backoff": [seconds(wait) for wait in listed(workflow.retry.backoff or config.runs.backoff)],
        "log": f"{config.logs_folder(store)}/runs/{entry.id}/{stamp(moment.wall)}-{run.id}",
        "log_limit": config.logs.max_file_size_mb << 20,
        "alerts": by_itself,
        "on_success": _wanted(
            (Kind.PING, workflow.ping),
            (Kind.SUCCESS_CREATE, workflow.on_success.create),
            (Kind.SUCCESS_RUN, workflow.on_success.run),
            (Kind.SUCCESS_WEBHOOK, workflow.on_success.webhook),
            (Kind.SUCCESS_NOTIFY, workflow.on_success.notify),
        ),
        "on_failure": _wanted(
            (Kind.PING, workflow.ping),
            (Kind.FAILURE_RUN, workflow.on_failure.run or (by_itself and config.notify.run)),
        ),
        "pause_after": workflow.on_failure.pause_after,
        "once": workflow.trigger.once and by_itself,
    }


def _argv(store: Store, workflow: Workflow, run_id: str) -> list[str]:
    """Empty for a handler that cannot be found, which preparing the run then reports."""
    if workflow.run:
        return argv_of(workflow.run)
    if workflow.handler:
        with suppress(InvalidError, OSError):
            return [str(handlers.find(store, workflow.handler))]
        return []
    return store.command("px0.actions.perform", run_id)


def _needs_preparing(workflow: Workflow) -> bool:
    when = workflow.when
    return bool(
        workflow.env_file
        or workflow.output
        or workflow.ping
        or when.check
        or when.requires
        or workflow.is_prompt
    )


def _wanted(*kinds: tuple[Kind, object]) -> list[str]:
    return [kind for kind, setting in kinds if setting]
