"""Pings in Healthchecks' protocol: the URL itself for a success, with /start or /fail after it otherwise."""

import threading
import uuid
from contextlib import suppress
from urllib.parse import urlsplit

from px0 import journal
from px0.actions import exchange
from px0.actions.context import RunContext
from px0.actions.failure import ActionError
from px0.actions.http import Request
from px0.state.runs import FAILURES, Run

START_PATIENCE = 5.0
_PATIENCE = 20.0


def start(context: RunContext) -> None:
    """The run waits for this, so it is tried once and briefly."""

    def send() -> None:
        try:
            _send(context, "/start", "", START_PATIENCE)
        except ActionError as error:
            message = f"the start ping of {context.plan['workflow']} failed: {error}"
            journal.record(context.store, "hook", context.masker.text(message))

    # No timeout of httpx's covers looking up the host's name.
    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    sender.join(START_PATIENCE + 1)


def end(context: RunContext, run: Run) -> None:
    """Its body says how the run ended, and holds none of its output."""
    body = f"{run.workflow} {run.detail or 'succeeded'}"
    _send(context, "/fail" if run.status in FAILURES else "", body, _PATIENCE)


def _send(context: RunContext, signal: str, body: str, patience: float) -> None:
    url = context.workflow.ping or ""
    with suppress(ValueError):  # sending says what is wrong with it
        parts = urlsplit(url)
        # `rid`, which must be a UUID, pairs an end with its start when runs overlap.
        query = "&".join(
            filter(None, (parts.query, f"rid={uuid.uuid5(uuid.NAMESPACE_OID, context.plan['run'])}"))
        )
        url = parts._replace(path=parts.path.rstrip("/") + signal, query=query).geturl()
    headers = {"Content-Type": "text/plain; charset=utf-8"}
    exchange.send(context, Request("POST", url, headers, body.encode(errors="replace")), patience)
