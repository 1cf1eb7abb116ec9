"""A run's request, as a webhook or a ping: where it may go, and what counts as delivered."""

from urllib.parse import urlsplit

from px0.actions import addresses, http
from px0.actions.context import RunContext
from px0.actions.failure import ActionError
from px0.actions.http import Request


def send(context: RunContext, request: Request, patience: float | None = None) -> bytes:
    """Returns the body of a 2xx answer; raises ActionError for anything else."""

    def vet(redirected: Request, is_elsewhere: bool) -> None:
        _allow(context, redirected.url, "the URL that it was redirected to")
        if is_elsewhere and redirected.body and context.masker.content(redirected.body) != redirected.body:
            host = urlsplit(redirected.url).hostname
            message = f"it was redirected to {host}, and its body holds a secret; write the new URL instead"
            raise ActionError(message, permanent=True)

    _allow(context, request.url, "the URL")
    response, content = http.send(request, patience, vet)
    if response.is_success:
        return content
    # Masked before it is cut, as half a secret would not be recognised.
    said = " ".join(context.masker.content(content)[:2000].decode(errors="replace").split())[:200]
    failure = ": ".join(filter(None, (http.status_of(response), said)))
    raise ActionError(failure, retry_after=http.wait_asked_in(response))


def _allow(context: RunContext, url: str, subject: str) -> None:
    if objection := addresses.objection(url, context.config):
        raise ActionError(f"{subject} {objection}", permanent=True)
