"""One HTTP request with its redirects. All of px0's own requests go through here."""

import re
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from functools import cache
from typing import NamedTuple

import httpx

from px0 import __version__
from px0.actions.addresses import is_loopback
from px0.actions.failure import ActionError

MAX_ANSWER = 16 << 20
_MAX_REDIRECTS = 10
_CONNECT_TIMEOUT = 30.0
_HARMLESS_HEADERS = ("accept", "content-type", "user-agent")
"""Any other header may be a credential, whatever it is called; httpx would hold back only Authorization."""


class Request(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes | None = None


Vet = Callable[[Request, bool], None]
"""May refuse a redirect: it gets the next request, and whether that goes to another server."""


def origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def send(
    request: Request, patience: float | None, vet: Vet | None = None, *, limit: int = MAX_ANSWER
) -> tuple[httpx.Response, bytes]:
    """The last answer, whatever its status. Raises ActionError, which names no more of a URL than its host."""
    for _ in range(_MAX_REDIRECTS + 1):
        response, content = _ask(request, patience, limit)
        if not response.next_request:
            return response, content
        here, there = response.url, response.next_request.url
        request = request._replace(url=str(there))
        # Browsers turn a POST into a GET at a 301 too, but that would pass off a lost message as delivered.
        if response.status_code in (httpx.codes.FOUND, httpx.codes.SEE_OTHER) and request.method != "HEAD":
            request = request._replace(method="GET", body=None)
        is_elsewhere = origin(there) not in (origin(here), ("https", here.host, here.port))
        if is_elsewhere:
            kept = {name: text for name, text in request.headers.items() if name.lower() in _HARMLESS_HEADERS}
            request = request._replace(headers=kept)
        if vet:
            vet(request, is_elsewhere)
    raise ActionError(f"it was redirected more than the limit of {_MAX_REDIRECTS} times")


@cache
def _client(is_local: bool) -> httpx.Client:
    # With a transport of its own it ignores proxy variables: a proxy's loopback is not ours.
    transport = httpx.HTTPTransport() if is_local else None
    return httpx.Client(headers={"User-Agent": f"px0/{__version__}"}, transport=transport)


def _ask(request: Request, patience: float | None, limit: int) -> tuple[httpx.Response, bytes]:
    host = "the server"
    headers = {name.encode(): value.encode(errors="replace") for name, value in request.headers.items()}
    timeout = httpx.Timeout(patience, connect=patience or _CONNECT_TIMEOUT)
    try:
        url = httpx.URL(request.url)
        host = url.host
        with _client(is_loopback(host)).stream(
            request.method, url, headers=headers, content=request.body, timeout=timeout
        ) as response:
            return response, _body_of(response, limit)
    except httpx.TimeoutException:
        raise ActionError(f"{host} did not answer in time") from None
    except (httpx.InvalidURL, httpx.LocalProtocolError, ValueError) as error:
        raise ActionError(f"the request is malformed: {error}", permanent=True) from None
    except (httpx.HTTPError, OSError) as error:
        raise ActionError(f"cannot reach {host}: {str(error) or type(error).__name__}") from None


def _body_of(response: httpx.Response, limit: int) -> bytes:
    has_body = response.request.method != "HEAD" and response.status_code != httpx.codes.NOT_MODIFIED
    if not has_body or int(response.headers.get("content-length", 0)) <= limit:
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > limit:
                break
        else:
            return bytes(content)
    message = f"the answer of {response.url.host} is larger than the limit of {limit >> 20} MiB"
    raise ActionError(message, permanent=True)


def status_of(response: httpx.Response) -> str:
    return f"{response.url.host} answered {response.status_code} {response.reason_phrase}".strip()


def wait_asked_in(response: httpx.Response, header: str = "Retry-After") -> float:
    """The header holds seconds or a date."""
    asked = response.headers.get(header, "").strip()
    if re.fullmatch(r"[0-9]{1,12}", asked):
        return float(asked)
    try:
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0.0
