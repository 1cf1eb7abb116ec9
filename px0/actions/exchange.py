"""One HTTP request, with its redirects, for webhooks and pings."""

import re
import time
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import httpx

from px0 import __version__
from px0.actions import addresses
from px0.actions.context import RunContext
from px0.actions.failure import ActionError

MAX_ANSWER = 16 << 20
_MAX_REDIRECTS = 5
_CONNECT_TIMEOUT = 30.0
_HARMLESS_HEADERS = ("accept", "content-type", "user-agent")
"""Any other header may be a credential, whatever it is called."""


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None


def send(context: RunContext, request: Request, patience: float | None = None) -> bytes:
    """Returns the body of a 2xx answer; raises ActionError for anything else."""
    subject = "the URL"
    for _ in range(_MAX_REDIRECTS + 1):
        if objection := addresses.objection(request.url, context.config):
            raise ActionError(f"{subject} {objection}", permanent=True)
        response, content = _ask(request, patience)
        if response.is_success:
            return content
        if not response.next_request:
            # Masked before it is cut, as half a secret would not be recognised.
            said = " ".join(context.masker.content(content)[:2000].decode(errors="replace").split())[:200]
            answer = f"{response.url.host} answered {response.status_code} {response.reason_phrase}".strip()
            raise ActionError(f"{answer}: {said}" if said else answer, retry_after=_retry_after(response))
        request = _redirected(context, request, response, response.next_request.url)
        subject = "the URL that it was redirected to"
    raise ActionError(f"it was redirected more than the limit of {_MAX_REDIRECTS} times")


def _ask(request: Request, patience: float | None) -> tuple[httpx.Response, bytes]:
    host = "the server"
    headers = {name.encode(): value.encode(errors="replace") for name, value in request.headers.items()}
    try:
        url = httpx.URL(request.url)
        host = url.host
        with (
            httpx.Client(
                headers={"User-Agent": f"px0/{__version__}"},
                timeout=httpx.Timeout(patience, connect=patience or _CONNECT_TIMEOUT),
                # With a transport of its own it ignores proxy variables: a proxy's loopback is not ours.
                transport=httpx.HTTPTransport() if addresses.is_loopback(host) else None,
            ) as client,
            client.stream(
                request.method,
                url,
                headers=headers,
                content=request.body,
            ) as response,
        ):
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_ANSWER:
                    message = f"the answer of {host} is larger than the limit of {MAX_ANSWER >> 20} MiB"
                    raise ActionError(message, permanent=True)
            return response, bytes(content)
    except httpx.TimeoutException:
        raise ActionError(f"{host} did not answer in time") from None
    except (httpx.InvalidURL, httpx.LocalProtocolError, ValueError) as error:
        raise ActionError(f"the request is malformed: {error}", permanent=True) from None
    except (httpx.HTTPError, OSError) as error:
        raise ActionError(f"cannot reach {host}: {error}") from None


def _redirected(context: RunContext, request: Request, response: httpx.Response, url: httpx.URL) -> Request:
    request = request._replace(url=str(url))
    # Browsers turn a POST into a GET at a 301 too, but that would pass off a lost message as delivered.
    if response.status_code in (httpx.codes.FOUND, httpx.codes.SEE_OTHER) and request.method != "HEAD":
        request = request._replace(method="GET", body=None)
    if (url.scheme, url.netloc) == (response.url.scheme, response.url.netloc):
        return request
    if request.body and context.masker.content(request.body) != request.body:
        message = f"it was redirected to {url.host}, and its body holds a secret; write the new URL instead"
        raise ActionError(message, permanent=True)
    kept = {name: value for name, value in request.headers.items() if name.lower() in _HARMLESS_HEADERS}
    return request._replace(headers=kept)


def _retry_after(response: httpx.Response) -> float:
    """The header holds seconds or a date."""
    asked = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]{1,12}", asked):
        return float(asked)
    try:
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0.0
