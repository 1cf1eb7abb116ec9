"""Sending one notification now: to try where alerts go, or from a script."""

import msgspec

from px0.actions import channels
from px0.actions.failure import ActionError
from px0.actions.message import Message, Route
from px0.errors import InvalidError, Px0Error
from px0.ops.access import Access
from px0.ops.workflows import valid_workflow
from px0.problems import ProblemsError
from px0.workflow.model import Loudness
from px0.workflow.secrets import masker_for


class Notified(msgspec.Struct):
    sent: bool
    channel: str
    target: str | None
    title: str
    body: str


def send(
    access: Access,
    title: str | None = None,
    body: str = "",
    *,
    loudness: Loudness = Loudness.QUIET,
    link: str | None = None,
    channel: str | None = None,
    target: str | None = None,
    workflow_id: str | None = None,
    dry_run: bool = False,
) -> Notified:
    """With no channel it goes where the store's alerts go, or that workflow's. A dry run only checks the way."""
    config = access.config
    if access.config_problems:
        raise ProblemsError(access.config_problems)
    own = valid_workflow(access.entry(workflow_id)).on_failure if workflow_id else None
    route = Route(channel) if channel else channels.alert_route(config, own)
    if route is None:
        setting = "on_failure.notify" if own and own.notify else "notify.on_failure"
        raise InvalidError(f"alerts are off, as {setting} is none; change it, or give --channel")
    route = route._replace(target=target or route.target or config.notify.target)
    if not (title or body):
        title, body = "A test from px0", f"Notifications from {config.host_name} arrive here."
    message = Message(title or "px0", body, loudness, link)
    mask = masker_for(access.store, config).in_every_spelling().text
    try:
        if dry_run:
            channels.check(config, route)
        else:
            channels.send(config, route, message)
    except ActionError as error:
        raise (InvalidError if error.permanent else Px0Error)(mask(f"cannot notify: {error}")) from None
    has_target = "{target}" in config.channels.get(route.name, "")
    title, body = (mask(text).encode(errors="replace").decode() for text in (message.title, message.text))
    return Notified(not dry_run, route.name, mask(route.target or "") if has_target else None, title, body)
