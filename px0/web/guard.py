"""What every request passes before anything else sees it: Host, Origin, the token, and its size."""

import hmac
import re
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

import msgspec

from px0.web import credentials
from px0.web.credentials import Token
from px0.web.site import Site

Message = Any
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Any, Receive, Send], Awaitable[None]]

MAX_BODY = 1 << 20
_PUBLIC = re.compile(r"/|/health|/session|/static(/[a-z][\w-]*)+\.\w+")
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([\w.-]+))(?::[0-9]{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class _RefusalError(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        self.status, self.message = status, message


async def refuse(send: Send, status: HTTPStatus, message: str) -> None:
    body = msgspec.json.encode({"error": message, "problems": []})
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if status is HTTPStatus.UNAUTHORIZED:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": status.value, "headers": headers})
    await send({"type": "http.response.body", "body": body})


class Guard:
    """It takes no cookie: browsers send those to every port of a host, whoever listens there."""

    def __init__(self, site: Site, app: App) -> None:
        self.site, self.app = site, app

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", ()), *_HEADERS]}
            await send(message)

        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        try:
            self._check_source(headers)
            if not _PUBLIC.fullmatch(scope["path"]):
                self._check_token(scope, headers)
            unread = [await _whole_body(headers, receive)]
        except _RefusalError as refusal:
            await refuse(send_with_headers, refusal.status, refusal.message)
            return

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send_with_headers)

    def _check_source(self, headers: dict[str, str]) -> None:
        host = headers.get("host", "").lower()
        # Any port will do, as a tunnel may give it another.
        if not (found := _HOST.fullmatch(host)) or not self.site.answers_to(found[1] or found[2]):
            raise _RefusalError(HTTPStatus.FORBIDDEN, "px0 does not answer to this Host; use its own address")
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            raise _RefusalError(HTTPStatus.FORBIDDEN, "px0 does not answer pages of another Origin")

    def _check_token(self, scope: Any, headers: dict[str, str]) -> None:
        store = self.site.store
        scheme, _, given = headers.get("authorization", "").partition(" ")
        given = given.strip() if scheme.lower() == "bearer" else ""
        if _same(given, self.site.page_key) or _same(given, credentials.token(store)):
            return
        if scope["path"] == "/calendar.ics":
            in_url = parse_qs(scope["query_string"].decode("latin-1")).get("token", [given])[0]
            if _same(in_url, credentials.token(store, Token.CALENDAR)):
                return
        raise _RefusalError(
            HTTPStatus.UNAUTHORIZED,
            "the token is missing or wrong; send `Authorization: Bearer` with the one that `px0 ui --json` prints",
        )


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


async def _whole_body(headers: dict[str, str], receive: Receive) -> Message:
    body, declared = bytearray(), int(headers.get("content-length", 0))
    while max(declared, len(body)) <= MAX_BODY:
        message = await receive()
        if message["type"] != "http.request":
            raise _RefusalError(HTTPStatus.BAD_REQUEST, "the request was cut short")
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= MAX_BODY:
            return {"type": "http.request", "body": bytes(body), "more_body": False}
    raise _RefusalError(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the body is larger than the limit of {MAX_BODY >> 20} MiB"
    )
