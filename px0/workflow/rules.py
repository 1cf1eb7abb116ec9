"""What must hold between the keys of one workflow. Nothing here looks outside its files."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from px0.config import AlertRoute
from px0.problems import Severity
from px0.triggers import rrule
from px0.workflow import templates
from px0.workflow.model import Action, Notification, OutputTarget, Webhook, Workflow
from px0.workflow.values import Budget
from px0.yamlfile.document import Document

Finding = tuple[str, str]
"""A dotted key and what is wrong with it."""

_KINDS = ("schedule", "every", "at", "rrule", "watch", "files", "after", "on_start", "on_wakeup")
_PROMPT_KEYS = ("agent", "agent_args", "repositories", "context", "workbench", "workbench_ttl", "session")


def apply(document: Document[Workflow], workflow: Workflow) -> None:
    for rule in (_one_action, _trigger, _output, _webhooks, _notifications, _templates):
        for key, message in rule(document, workflow):
            document.report(key, message)
    for key, message in warnings(workflow):
        document.report(key, message, Severity.WARNING)


def warnings(workflow: Workflow) -> Iterator[Finding]:
    if workflow.trigger.rrule and not rrule.has_start(workflow.trigger.rrule):
        yield "trigger.rrule", "has no DTSTART, so it counts from midnight in the workflow's zone"
    if (word := workflow.on_success.notify) in (*AlertRoute, "true", "false"):
        yield "on_success.notify", f'is the text to send, so it says just "{word}"; write a message'


def _one_action(document: Document[Workflow], workflow: Workflow) -> Iterator[Finding]:
    actions = [action for action in Action if document.has(action)]
    if not actions:
        yield "", f"has no action; add one of {', '.join(Action)}"
        return
    for extra in actions[1:]:
        yield extra, f'is a second action beside "{actions[0]}"; keep one, or chain them with on_success'
    if not {Action.PROMPT, Action.PROMPT_FILE} & set(actions):
        for key in filter(document.has, _PROMPT_KEYS):
            yield key, "applies only to a prompt; remove it"
        if workflow.when.budget and Budget.read(workflow.when.budget).is_money:
            yield "when.budget", "is money, which only a prompt spends; give a time, like 10m/5h"
    if document.has("stdin") and not {Action.RUN, Action.HANDLER} & set(actions):
        yield "stdin", "applies only to run and handler; remove it"
    if workflow.repositories and not workflow.workbench:
        yield "repositories", "are cloned into a workbench; remove `workbench: false`"
    if workflow.handler and "/" in workflow.handler:
        yield "handler", "is the name of a file in handlers/; for a path, use run"


def _trigger(document: Document[Workflow], workflow: Workflow) -> Iterator[Finding]:
    misspelt = any(problem.key.startswith("trigger") for problem in document.problems)
    if document.has("trigger") and not misspelt and not any(document.has(f"trigger.{k}") for k in _KINDS):
        options = document.root.find("trigger").value
        if isinstance(options, dict) and not all(node.removal for node in options.values()):
            yield "trigger", f"never fires; add one of {', '.join(_KINDS)}"
    if workflow.trigger.jitter and not workflow.trigger.has_clock and not misspelt:
        yield "trigger.jitter", "applies only to schedule, every, at and rrule; remove it"
    if workflow.trigger.watch:
        if document.has("trigger.watch.tool") == document.has("trigger.watch.command"):
            yield "trigger.watch", "needs either tool or command"
        elif workflow.trigger.watch.command and workflow.trigger.watch.args:
            yield "trigger.watch.args", "are for a tool; write them into the command"


def _output(document: Document[Workflow], workflow: Workflow) -> Iterator[Finding]:
    if workflow.output is None:
        return
    if workflow.output.target is OutputTarget.FILE:
        if not document.has("output.path"):
            yield "output", 'needs the key "path"'
    elif workflow.is_triggered:
        yield "output.target", "is stdout, which nobody sees when a trigger fires; use file, with a path"
    elif workflow.output.path:
        yield "output.path", "applies only to `target: file`; remove one of the two"


def webhooks_of(workflow: Workflow) -> dict[str, Webhook]:
    found = {"webhook": workflow.webhook, "on_success.webhook": workflow.on_success.webhook}
    return {key: webhook for key, webhook in found.items() if webhook}


def _webhooks(_document: Document[Workflow], workflow: Workflow) -> Iterator[Finding]:
    for key, webhook in webhooks_of(workflow).items():
        if webhook.body is not None and webhook.json is not None:
            yield key, "has both body and json; keep one"
        if not re.fullmatch(r"[A-Za-z]+", webhook.method):
            yield f"{key}.method", f'"{webhook.method}" is not an HTTP method, such as POST or GET'
        if not re.match(r"https?://|\{[{%]", webhook.url, re.IGNORECASE):
            yield f"{key}.url", "must start with https://"
    if workflow.ping and not re.match(r"https?://", workflow.ping, re.IGNORECASE):
        yield "ping", "must start with https://"


def _notifications(_document: Document[Workflow], workflow: Workflow) -> Iterator[Finding]:
    if isinstance(workflow.notify, Notification) and not (workflow.notify.title or workflow.notify.body):
        yield "notify", "says nothing; give it a title or a body"


def template_names(workflow: Workflow) -> tuple[str, ...]:
    """The names that the action's own templates may use."""
    return templates.NAMES + (templates.RESULT_NAMES if workflow.trigger.after else ())


def _templates(_document: Document[Workflow], workflow: Workflow) -> Iterator[Finding]:
    hooks = workflow.on_success
    own = {
        "prompt": workflow.prompt,
        "context": workflow.context,
        "webhook": workflow.webhook,
        "notify": workflow.notify,
        "output.path": workflow.output and workflow.output.path,
    }
    following = {
        "on_success.notify": hooks.notify,
        "on_success.webhook": hooks.webhook,
        "on_success.create": [{"path": create.path, "args": create.args} for create in hooks.create],
    }
    for fields, names in (
        (own, template_names(workflow)),
        (following, templates.NAMES + templates.RESULT_NAMES),
    ):
        for key, text in _texts("", msgspec.to_builtins(fields)):
            if mistake := templates.mistake_in(text, names):
                yield key, mistake


def _texts(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(f"{key}.{name}".lstrip("."), item)
