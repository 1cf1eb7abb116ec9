"""GET requests for the built-in tools: bounded, conditional, and mindful of a server that asks for a rest."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx

from px0 import __version__
from px0.actions.addresses import is_loopback
from px0.errors import Px0Error
from px0.tools import results
from px0.tools.protocol import Page, Visit

_TIMEOUT = 30.0
_MOST_REDIRECTS = 10
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class StatusError(Px0Error):
    def __init__(self, response: httpx.Response, body: bytes) -> None:
        # Only the host: the rest of a URL may be a secret.
        super().__init__(f"{response.url.host} answered {response.status_code} {response.reason_phrase}")
        self.status, self.body = response.status_code, body


def origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


@cache
def _client(is_local: bool) -> httpx.Client:
    """What is for this machine never goes by a proxy."""
    transport = httpx.HTTPTransport() if is_local else None
    return httpx.Client(timeout=_TIMEOUT, headers={"User-Agent": f"px0/{__version__}"}, transport=transport)


def fetch(
    url: str, headers: Mapping[str, str], visit: Visit, read: Callable[[httpx.Response, bytes], Any]
) -> Page:
    """`read` makes the page's content, unless the server says that the last poll's still holds."""
    earlier = visit.earlier.get(url)
    try:
        response, body = _get(httpx.URL(url), {**headers, **(earlier.conditions if earlier else {})})
    except httpx.InvalidURL as error:
        raise Px0Error(f"the URL is not valid: {error}") from None
    except httpx.HTTPError as error:
        raise Px0Error(
            f"cannot read from {httpx.URL(url).host}: {str(error) or type(error).__name__}"
        ) from None
    visit.wait = max(visit.wait, _rest_asked_for(response.headers))
    if earlier and response.status_code == httpx.codes.NOT_MODIFIED:
        page = earlier
    elif response.is_success:
        conditions = {
            ask: response.headers[told] for told, ask in _CONDITIONS.items() if told in response.headers
        }
        following = response.links.get("next", {}).get("url")
        page = Page(conditions, read(response, body), following and str(response.url.join(following)))
    else:
        raise StatusError(response, body)
    if page.conditions and "".join(page.conditions.values()).isascii():
        visit.pages[url] = page
    return page


def _get(url: httpx.URL, headers: Mapping[str, str]) -> tuple[httpx.Response, bytes]:
    """httpx would take every header but Authorization along to another host, an API key among them."""
    first = url
    for _ in range(_MOST_REDIRECTS):
        is_trusted = origin(url) in (origin(first), ("https", first.host, first.port))
        with _client(is_loopback(url.host)).stream(
            "GET", url, headers=headers if is_trusted else None
        ) as response:
            if response.next_request:
                url = response.next_request.url
                continue
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                results.check_size(len(body))
            return response, bytes(body)
    raise Px0Error(f"{first.host} redirects more than the limit of {_MOST_REDIRECTS} times")


def _rest_asked_for(headers: httpx.Headers) -> float:
    waits = [
        float(text)
        for name in ("retry-after", "x-poll-interval")
        if (text := headers.get(name, "")).isdecimal()
    ]
    with suppress(ValueError):
        waits.append(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and (reset := headers.get("x-ratelimit-reset", "")).isdecimal()
    ):
        waits.append(float(reset) - time.time())
    return max(waits, default=0)
