"""GET requests for the built-in tools: conditional, and mindful of a server that asks for a rest."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import httpx

from px0.actions import http
from px0.errors import Px0Error
from px0.tools.protocol import Page, Visit

_PATIENCE = 30.0
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class StatusError(Px0Error):
    def __init__(self, response: httpx.Response, body: bytes) -> None:
        super().__init__(http.status_of(response))
        self.status, self.body = response.status_code, body


def fetch(
    url: str, headers: Mapping[str, str], visit: Visit, read: Callable[[httpx.Response, bytes], Any]
) -> Page:
    """`read` makes the page's content, unless the server says that the last poll's still holds."""
    earlier = visit.earlier.get(url)
    request = http.Request("GET", url, {**headers, **(earlier.conditions if earlier else {})})
    response, body = http.send(request, _PATIENCE)
    visit.wait = max(visit.wait, _rest_asked_in(response))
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
    if page.conditions:
        visit.pages[url] = page
    return page


def _rest_asked_in(response: httpx.Response) -> float:
    waits = [http.wait_asked_in(response), http.wait_asked_in(response, "X-Poll-Interval")]
    reset = response.headers.get("X-RateLimit-Reset", "")
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        waits.append(float(reset) - time.time())
    return max(waits)
