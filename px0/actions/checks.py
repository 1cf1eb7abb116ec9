"""What validation can tell of a workflow's action and messages by looking at the store."""

import re
from collections.abc import Iterator

from px0.actions import addresses, channels, create, handlers
from px0.actions.message import Route
from px0.config import Config
from px0.errors import Px0Error
from px0.problems import Finding, Severity
from px0.store import Store
from px0.workflow import templates
from px0.workflow.model import Notification, Workflow
from px0.workflow.rules import webhooks_of


def findings(store: Store, config: Config, workflow: Workflow) -> Iterator[Finding]:
    if workflow.handler:
        try:
            handlers.find(store, workflow.handler)
        except Px0Error as error:
            yield "handler", str(error), Severity.ERROR
    if workflow.is_prompt:
        from px0.actions.agents import checks as agent_checks

        yield from agent_checks.findings(store, config, workflow)
    yield from _requests(config, workflow)
    yield from _routes(config, workflow)
    yield from _template_files(store, workflow)


def _requests(config: Config, workflow: Workflow) -> Iterator[Finding]:
    urls = {"ping": workflow.ping or ""}
    for key, webhook in webhooks_of(workflow).items():
        urls[f"{key}.url"] = webhook.url
        for name in webhook.headers:
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                yield f"{key}.headers", f'"{name}" cannot be the name of a header', Severity.ERROR
    if workflow.ping and templates.is_template(workflow.ping):
        yield "ping", "is not a template; to keep it private, put it in the .local.yaml file", Severity.ERROR
    for key, url in urls.items():
        # A host that a template fills in is judged when the request is sent.
        origin = re.match(r"https?://[^/?#{]*(?=[/?#]|$)", url, re.IGNORECASE)
        if origin and (objection := addresses.objection(origin[0], config)):
            yield key, objection, Severity.ERROR


def _routes(config: Config, workflow: Workflow) -> Iterator[Finding]:
    routes = {
        key: Route(notification.channel, notification.target)
        for key, notification in (
            ("notify", workflow.notify),
            ("on_success.notify", workflow.on_success.notify),
        )
        if isinstance(notification, Notification) and not templates.is_template(notification.channel)
    }
    own = workflow.on_failure
    if (own.notify or own.channel or own.target) and (route := channels.alert_route(config, own)):
        routes["on_failure"] = route
    for key, route in routes.items():
        if problem := channels.flaw(config, route):
            # Channels are often one machine's settings, so the workflow may be right elsewhere.
            yield f"{key}.channel", problem, Severity.WARNING


def _template_files(store: Store, workflow: Workflow) -> Iterator[Finding]:
    for index, wanted in enumerate(workflow.on_success.create):
        key = f"on_success.create.{index}.template"
        try:
            template = create.read_template(store, wanted)
        except Px0Error as error:
            yield key, str(error), Severity.ERROR
            continue
        if mistake := templates.mistake_in(
            template, (*templates.NAMES, *templates.RESULT_NAMES, *wanted.args)
        ):
            yield key, f"{wanted.template} {mistake}", Severity.ERROR
