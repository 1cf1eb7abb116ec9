"""Creating workflows: from options, as a reminder, or from YAML text."""

import os
import re
import time
from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from msgspec import field

from px0.actions import channels
from px0.actions.message import DESKTOP, Route
from px0.errors import ConflictError, InvalidError, UsageError
from px0.masking import Masker
from px0.ops import saving
from px0.ops.access import Access
from px0.ops.saving import Saved
from px0.ops.status import is_ticking
from px0.ops.unmasking import unmask
from px0.phrasing import numbered
from px0.state import ticks
from px0.store import Store
from px0.triggers.english import Keys, read_timing
from px0.triggers.zones import zone_named
from px0.workflow import folder, writing
from px0.workflow.model import Catchup, Loudness, Overlap
from px0.yamlfile.layers import Layers

_ACTIONS = ("run", "handler", "prompt", "prompt_file", "webhook", "notify")
_OPTION_OWNERS = {
    "stdin": ("run", "handler"),
    "agent": ("prompt", "prompt_file"),
    "body": ("webhook", "notify"),
    **dict.fromkeys(("method", "headers", "json"), ("webhook",)),
    **dict.fromkeys(("channel", "target", "loudness", "link"), ("notify",)),
}


class NewWorkflow(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Exactly one of run, handler, prompt, prompt_file, webhook and notify is its action."""

    schedule: str
    """Cron, an interval, an ISO time or plain English; `manual` for no trigger."""
    name: str | None = None
    """Its id. Default: made from the description or the action."""
    description: str | None = None
    tags: list[str] = field(default_factory=list)
    timezone: str | None = None
    catchup: Catchup | None = None
    overlap: Overlap | None = None
    run: str | list[str] | None = None
    handler: str | None = None
    stdin: str | None = None
    prompt: str | None = None
    prompt_file: str | None = None
    agent: str | None = None
    webhook: str | None = None
    """The URL."""
    method: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    json: Any = None
    body: str | None = None
    """Of the webhook or the notification."""
    notify: str | None = None
    """The title."""
    channel: str | None = None
    target: str | None = None
    loudness: Loudness | None = None
    link: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    env_file: str | None = None
    workdir: str | None = None
    timeout: str | None = None
    max_attempts: int | None = None
    output: str | None = None
    """The path of a file for its stdout."""


def add(access: Access, options: NewWorkflow) -> Saved:
    """Raises InvalidError for unclear timing or a bad value, and ConflictError if the name is taken."""
    action, now = _action_of(options), time.time()
    zone = zone_called(options.timezone) if options.timezone else access.zone
    clock = clock_keys(options.schedule, now, zone)
    trigger = {**clock, "timezone": options.timezone and zone.key, "catchup": options.catchup}
    env, private_env = _split("env", options.env)
    headers, private_headers = _split("webhook.headers", options.headers)
    keys = {
        "description": options.description,
        "tags": options.tags or None,
        "trigger": _given(trigger) or None,
        "when": {"hosts": [access.config.host_name]} if "at" in clock else None,
        "overlap": options.overlap,
        action: _action_value(options, action, headers),
        "env": env,
        **{key: getattr(options, key) for key in ("stdin", "agent", "env_file", "workdir", "timeout")},
        "retry": None if options.max_attempts is None else {"max_attempts": options.max_attempts},
        "output": None if options.output is None else {"target": "file", "path": options.output},
    }
    private = {"env": private_env, "webhook": {"headers": private_headers} if private_headers else None}

    def write(layers: Layers) -> None:
        layers.own.rewrite(writing.to_yaml(keys))
        layers.local.rewrite(writing.to_yaml(private))

    return _create(access, options.name, _name_from(options, action), write, now)


def remind(
    access: Access,
    text: str,
    *,
    at: str | None = None,
    delay: str | None = None,
    name: str | None = None,
    channel: str | None = None,
    target: str | None = None,
) -> Saved:
    """A notification with this very text, `at` a time or after a `delay`."""
    if (at is None) == (delay is None) or _is_manual(at or ""):
        raise UsageError('a reminder needs either --at or --in, like --at "tomorrow 9am" or --in 20m')
    if not text.strip():
        raise UsageError("a reminder needs some text")
    options = NewWorkflow(
        schedule=at if at is not None else f"in {(delay or '').removeprefix('in ')}",
        name=name,
        description=f"Remind: {text.strip().splitlines()[0]}",
        tags=["reminder"],
        notify=writing.literal(text),
        loudness=Loudness.LOUD,
        channel=channel,
        target=target,
    )
    return add(access, options)


def create(access: Access, workflow_id: str, text: str) -> Saved:
    """From YAML text. Raises ProblemsError, or ConflictError if the id is taken."""
    text = unmask(text, "", Masker(()), f"workflows/{workflow_id}.yaml")
    return _create(access, workflow_id, "", lambda layers: layers.own.rewrite(text), time.time())


def zone_called(name: str) -> ZoneInfo:
    try:
        return zone_named(name)
    except ValueError as error:
        raise InvalidError(str(error)) from None


def clock_keys(timing: str, now: float, zone: ZoneInfo) -> Keys:
    """The keys under `trigger` that a typed timing stands for."""
    try:
        return {} if _is_manual(timing) else read_timing(timing, now, zone)
    except ValueError as error:
        raise InvalidError(str(error)) from None


def _is_manual(timing: str) -> bool:
    return timing.strip().lower() == "manual"


def free_name(store: Store, words: str) -> str:
    """An id from the first few words, that no file has, archived or not."""
    stem = "-".join(re.findall(r"[^\W_]+", words.lower())[:5])[:40].strip("-") or "workflow"
    return next(
        n for n in numbered(stem) if not _files_named(store, n) and not folder.names_of(store.archive, n)
    )


def new_layers(store: Store, workflow_id: str) -> Layers:
    """Raises InvalidError or ConflictError unless a workflow of this id can be made."""
    path = folder.new_path(store, workflow_id)
    if taken := _files_named(store, workflow_id):
        remedy = "remove it" if folder.is_override(taken[0]) else f"run `px0 workflows edit {workflow_id}`"
        raise ConflictError(f"workflows/{taken[0]} exists already; choose another name, or {remedy}")
    return Layers(store, path)


def _files_named(store: Store, workflow_id: str) -> list[str]:
    """An override that was left behind counts too: it would be merged over the new workflow."""
    return [name for name in folder.possible_names(workflow_id) if os.path.lexists(store.workflows / name)]


def _create(
    access: Access, name: str | None, words: str, write: Callable[[Layers], None], now: float
) -> Saved:
    store, db = access.store, access.db
    with saving.in_turn(store):
        workflow_id = free_name(store, words) if name is None else name
        layers = new_layers(store, workflow_id)
        write(layers)
        workflow, warnings = saving.checked(access, workflow_id, layers)
        layers.own.rewrite(writing.with_modeline(store, layers.own.text))
        with saving.recorded(store, "Add", workflow_id):
            ticks.forget(db, workflow_id)
            layers.save()
            # A tick may have seen the file first, and counted from a moment after `now`.
            db.write("DELETE FROM cursors WHERE workflow = ? AND NOT done", workflow_id)
            saving.follow(access, workflow_id, now)
    if channels.notifies_desktop(workflow) and (
        why := channels.why_undeliverable(access.config, Route(DESKTOP))
    ):
        warnings.append(f"it could not be shown now: {why} (--channel)")
    if workflow.is_triggered and not is_ticking(access):
        warnings.append(
            "nothing ticks here, so it fires only once you run `px0 daemon install` or `px0 daemon start`"
        )
    return saving.saved(access, workflow_id, layers.changed, warnings)


def _action_of(options: NewWorkflow) -> str:
    actions = [action for action in _ACTIONS if getattr(options, action) is not None]
    if len(actions) != 1:
        raise UsageError(f"give exactly one action: {', '.join(map(_flag, _ACTIONS))}")
    for option, owners in _OPTION_OWNERS.items():
        if getattr(options, option) not in (None, {}) and actions[0] not in owners:
            raise UsageError(f"{_flag(option)} goes only with {' or '.join(map(_flag, owners))}")
    return actions[0]


def _flag(option: str) -> str:
    return "--" + {"headers": "header", "json": "json-body"}.get(option, option).replace("_", "-")


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keys.items() if value is not None}


def _split(parent: str, values: dict[str, str]) -> tuple[dict[str, str] | None, dict[str, str] | None]:
    """Those for the workflow's own file, and those for its override."""
    private = {name: text for name, text in values.items() if saving.is_private(f"{parent}.{name}", text)}
    return {name: text for name, text in values.items() if name not in private} or None, private or None


def _action_value(options: NewWorkflow, action: str, headers: dict[str, str] | None) -> Any:
    if action == "webhook":
        method = options.method and options.method.upper()
        sent = {"method": method, "headers": headers, "body": options.body, "json": options.json}
        return _given({"url": options.webhook, **sent})
    if action == "notify":
        more = _given(
            {key: getattr(options, key) for key in ("body", "loudness", "link", "channel", "target")}
        )
        return {"title": options.notify, **more}
    return getattr(options, action)


def _name_from(options: NewWorkflow, action: str) -> str:
    """Never from a command's arguments or a URL, which may be secret."""
    if options.description or action == "webhook":
        return options.description or action
    value = getattr(options, action)
    text = value if isinstance(value, str) else " ".join(value)
    return os.path.basename(re.split(r"[\s=]", text.strip())[0]) if action == "run" else text
