"""The `webhook` action and hook."""

import re
import sys

from px0.actions import exchange
from px0.actions.context import RunContext
from px0.actions.http import Request
from px0.actions.templates import placing
from px0.actions.templates.rendering import as_json
from px0.errors import Exit
from px0.workflow.model import Webhook

_JSON = "application/json"
_PLACINGS = (
    ("json", placing.in_json),
    ("x-www-form-urlencoded", placing.in_form),
    ("xml", placing.in_markup),
    ("html", placing.in_markup),
)


def request_of(context: RunContext, webhook: Webhook) -> Request:
    headers = {name: placing.on_one_line(context.render(text)) for name, text in webhook.headers.items()}
    stated = next((value for name, value in headers.items() if name.lower() == "content-type"), None)
    body, content_type = None, stated
    if webhook.json is not None:
        body, content_type = as_json(context.render_data(webhook.json)), stated or _JSON
    elif webhook.body is not None:
        is_object = re.match(r'[\s\[]*\{\s*"', webhook.body)
        content_type = stated or (_JSON if is_object else "text/plain; charset=utf-8")
        place = next((place for word, place in _PLACINGS if word in content_type.lower()), placing.in_text)
        body = place(context.pieces(webhook.body))
    if content_type and stated is None:
        headers["Content-Type"] = content_type
    url = placing.in_url(context.pieces(webhook.url))
    return Request(
        webhook.method.upper(), url, headers, None if body is None else body.encode(errors="replace")
    )


def perform(context: RunContext) -> int:
    """The answer's body is the run's output."""
    assert context.workflow.webhook
    answer = exchange.send(context, request_of(context, context.workflow.webhook))
    sys.stdout.buffer.write(answer if context.workflow.output else context.masker.content(answer))
    return Exit.DONE


def preview(context: RunContext) -> str:
    assert context.workflow.webhook
    method, url, headers, body = request_of(context, context.workflow.webhook)
    lines = [f"{method} {url}", *(f"{name}: {value}" for name, value in headers.items())]
    return "\n".join([*lines, "", body.decode()] if body else lines)
