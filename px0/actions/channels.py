"""Sending a message by a route: to the desktop, or through Apprise to a channel of the config."""

import logging
from typing import TYPE_CHECKING
from urllib.parse import quote

from px0.actions.failure import ActionError
from px0.actions.message import DESKTOP, PATIENCE, Message, Route
from px0.config import AlertRoute, Config
from px0.phrasing import nearest
from px0.workflow.model import Loudness, Notification, OnFailure, Workflow

if TYPE_CHECKING:
    from apprise import Apprise


def alert_route(config: Config, own: OnFailure | None = None) -> Route | None:
    """A workflow's `on_failure` over the store's settings; None if alerts are off.

    To name a channel is to ask for it, unless the same place says otherwise.
    """
    own, store = own or OnFailure(), config.notify
    way = own.notify or (own.channel and AlertRoute.TOOL) or store.on_failure
    way = way or (AlertRoute.TOOL if store.channel else AlertRoute.DESKTOP)
    if way is AlertRoute.TOOL:
        return Route(own.channel or store.channel or "", own.target or store.target)
    return None if way is AlertRoute.NONE else Route(DESKTOP)


def flaw(config: Config, route: Route) -> str | None:
    """What the config alone shows to be wrong with a route."""
    if route.is_desktop:
        return None
    if not route.channel:
        return "alerts go to a channel, but none is named; set `channel`, or notify.channel in the config"
    if route.name not in config.channels:
        remedy = nearest(route.name, [DESKTOP, *config.channels]) or f"; set channels.{route.name} to its URL"
        return f'the config has no channel "{route.name}"{remedy}'
    if "{target}" in config.channels[route.name] and not route.target:
        return f"the URL of channels.{route.name} holds {{target}}; give a `target`"
    return None


def check(config: Config, route: Route) -> None:
    """Raises ActionError if it is plain, without sending, that nothing can be delivered."""
    if route.is_desktop:
        from px0.actions import desktop

        desktop.check()
    else:
        _service(config, route)


def notifies_desktop(workflow: Workflow) -> bool:
    written = workflow.notify
    return Route(written.channel).is_desktop if isinstance(written, Notification) else bool(written)


def why_undeliverable(config: Config, route: Route) -> str | None:
    """Nothing is sent."""
    try:
        check(config, route)
    except ActionError as error:
        return str(error)
    return None


def send(config: Config, route: Route, message: Message) -> None:
    """Raises ActionError, whose text the caller masks."""
    title, body = (part.encode(errors="replace").decode() for part in (message.title, message.body))
    message = message._replace(title=" ".join(title.split()), body=body)
    if route.is_desktop:
        from px0.actions import desktop

        desktop.show(message)
        return
    result = _service(config, route).notify(
        # Services want a body, and can do without a title.
        title=message.title if message.text else "",
        body=message.text or message.title,
        body_format="text",
        notify_type="warning" if message.loudness is Loudness.LOUD else "info",
        timeout=PATIENCE,
    )
    with result:
        if not result:
            said = next((entry.message for entry in result.logs()), "it gave no reason")
            raise ActionError(f"{route.name} did not take the message: {said}")


def _service(config: Config, route: Route) -> "Apprise":
    if problem := flaw(config, route):
        raise ActionError(problem, permanent=True)
    from apprise import Apprise, AppriseAsset

    # Its warnings may quote the URL; they reach the user through the result, masked.
    logging.getLogger("apprise").propagate = False
    url = config.channels[route.name].replace(
        "{target}", quote(route.target or "", safe="", errors="replace")
    )
    service = Apprise(asset=AppriseAsset(app_id="px0", app_desc="px0"))
    if not service.add(url):
        message = f"Apprise cannot use the URL of channels.{route.name}; compare it with that service's form"
        raise ActionError(message, permanent=True)
    return service
