"""Servers on loopback that remember what they were sent."""

import json
import threading
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit


class Received(NamedTuple):
    method: str
    target: str
    """The path and the query, as they were sent."""
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return {name: values[-1] for name, values in parse_qs(urlsplit(self.target).query).items()}

    @property
    def json(self):
        return json.loads(self.body)


class Reply(NamedTuple):
    status: int = 200
    body: object = b""
    """Bytes, text, or data to send as JSON."""
    headers: dict | None = None


class Recorder:
    """`with Recorder() as server:` serves at `server.url` and appends to `server.requests`.

    It answers with what `reply()` has queued, and then with `respond(request)`, which gives a
    `Reply` or a tuple like one (200 by default). `server.respond = server.hang` never answers.
    """

    def __init__(self, respond=None):
        self.requests = []
        self.respond = respond or (lambda request: Reply())
        self._queued = []
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.recorder = self
        self._server.handle_error = lambda *_: None
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}"

    def reply(self, status=200, body=b"", headers=None):
        self._queued.append(Reply(status, body, headers))

    def hang(self, request):
        self._closing.wait()
        return Reply(503)

    def answer(self, request):
        self.requests.append(request)
        return self._queued.pop(0) if self._queued else Reply(*self.respond(request))

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        content = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        received = Received(self.command, self.path, self.headers, content)
        status, body, headers = self.server.recorder.answer(received)
        if not isinstance(body, str | bytes):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | (headers or {})
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass
