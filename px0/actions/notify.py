"""The `notify` action and hook."""

from px0.actions import channels
from px0.actions.context import RunContext
from px0.actions.message import Message, Route
from px0.errors import Exit
from px0.workflow.model import Notification
from px0.workflow.templates import is_template


def compose(context: RunContext, written: str | Notification | None) -> tuple[Route, Message]:
    notification = written if isinstance(written, Notification) else Notification(title=written)
    link = notification.link
    if link and is_template(link):
        from px0.actions.templates import placing

        link = placing.in_url(context.pieces(link))
    title = context.render(notification.title or "").strip() or context.plan["workflow"]
    body = context.render(notification.body or "").strip()
    route = Route(context.render(notification.channel), context.render(notification.target or "") or None)
    return route, Message(title, body, notification.loudness, link)


def perform(context: RunContext) -> int:
    """What it said is the run's output."""
    route, message = compose(context, context.workflow.notify)
    channels.send(context.config, route, message)
    print(context.masker.text(_shown(message)))
    return Exit.DONE


def preview(context: RunContext) -> str:
    route, message = compose(context, context.workflow.notify)
    return f"notify {route}: {_shown(message)}"


def _shown(message: Message) -> str:
    return f"{message.title}\n{message.text}".strip().encode(errors="replace").decode()
