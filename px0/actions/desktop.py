"""Notifications on this machine's screen, which count as sent only once its server has taken them."""

import asyncio
import html
import logging
import os
import sys
from collections.abc import Coroutine
from typing import Any

from px0.actions.failure import ActionError
from px0.actions.message import PATIENCE, Message
from px0.process import capture
from px0.workflow.model import Loudness

_LONGEST = 4000
_SERVICE = "org.freedesktop.Notifications"
_REMEDY = "on a machine with no desktop, use a channel"


def show(message: Message) -> None:
    title, text = (part[:_LONGEST].replace("\0", "") for part in (message.title, message.text))
    if sys.platform == "darwin":
        # desktop-notifier shows nothing there, yet reports success, unless Python is a signed app.
        answer = capture(osascript_argv(title, text, message.loudness), timeout=PATIENCE)
        if answer.failure:
            raise ActionError(f"osascript {answer.failure}")
    else:
        _on_the_bus(_show(title, text, message.loudness), PATIENCE)


def check() -> None:
    """Raises ActionError if no notification could be shown. macOS does not tell."""
    if sys.platform != "darwin":
        _on_the_bus(_capabilities(), PATIENCE / 4)


def osascript_argv(title: str, text: str, loudness: Loudness) -> list[str]:
    """The words go as arguments, never into the script."""
    sound = ' sound name "default"' if loudness is Loudness.LOUD else ""
    display = f"display notification (item 2 of argv) with title (item 1 of argv){sound}"
    return ["osascript", "-e", "on run argv", "-e", display, "-e", "end run", "--", title, text]


def _on_the_bus(work: Coroutine[Any, Any, object], patience: float) -> None:
    # Cron sets neither variable, but a login session's bus is in a known place.
    socket = f"{os.environ.get('XDG_RUNTIME_DIR') or f'/run/user/{os.getuid()}'}/bus"
    if not os.environ.get("DBUS_SESSION_BUS_ADDRESS") and os.path.exists(socket):
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={socket}"
    try:
        asyncio.run(asyncio.wait_for(work, patience))
    except TimeoutError:
        raise ActionError("the desktop's notification server does not answer") from None


async def _capabilities() -> list[str]:
    """Asked directly, as desktop-notifier tells neither why it failed nor whether the server reads markup."""
    import dbus_fast
    from dbus_fast.aio import MessageBus

    try:
        bus = await MessageBus().connect()
    except (OSError, ValueError, KeyError, EOFError, dbus_fast.AuthError):
        raise ActionError(
            f"there is no desktop session to notify (no D-Bus session bus); {_REMEDY}"
        ) from None
    try:
        path = "/" + _SERVICE.replace(".", "/")
        reply = await bus.call(dbus_fast.Message(_SERVICE, path, _SERVICE, "GetCapabilities"))
    except (OSError, EOFError):
        raise ActionError("the desktop session ended") from None
    finally:
        bus.disconnect()
    if reply.message_type is not dbus_fast.MessageType.METHOD_RETURN:
        raise ActionError(f"the desktop has no notification server; {_REMEDY}")
    return list(reply.body[0])


async def _show(title: str, text: str, loudness: Loudness) -> None:
    reads_markup = "body-markup" in await _capabilities()
    from desktop_notifier import DEFAULT_SOUND, DesktopNotifier, Urgency

    logging.getLogger("desktop_notifier").setLevel(logging.CRITICAL)
    urgencies = {Loudness.DOT: Urgency.Low, Loudness.QUIET: Urgency.Normal, Loudness.LOUD: Urgency.Critical}
    dispatched = asyncio.Event()
    await DesktopNotifier("px0", app_icon=None).send(
        title,
        html.escape(text, quote=False) if reads_markup else text,
        urgency=urgencies[loudness],
        sound=DEFAULT_SOUND if loudness is Loudness.LOUD else None,
        on_dispatched=dispatched.set,
    )
    if not dispatched.is_set():
        raise ActionError("the desktop's notification server refused the notification")
