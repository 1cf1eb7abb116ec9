import json
from email.utils import formatdate
from time import time
from urllib.parse import parse_qs, quote, unquote

import pytest

from tests.support.home import until
from tests.support.sending import NASTY, queue_item, sql
from tests.support.servers import Recorder

SECRET = 'hunter2 "s3cr3t"/+value'


@pytest.fixture
def server():
    with Recorder() as recorder:
        yield recorder


def test_an_item_reaches_a_body_a_url_a_header_and_a_path_as_plain_text(home, server):
    home.workflow(
        "hook",
        """
        trigger: {watch: {command: "true"}}
        webhook:
          url: "URL/a/{{ items[0].t }}?q={{ items[0].t }}"
          headers: {X-Title: "{{ items[0].t }}"}
          json: {text: "New: {{ items[0].t }}", all: "{{ items }}", n: "{{ items | length }}", fixed: 2}
        output: {path: "in/{{ items[0].t }}.txt"}
        on_success:
          webhook:
            url: URL/form
            headers: {content-type: application/x-www-form-urlencoded}
            body: "t={{ items[0].t }}&o={{ output }}"
        """.replace("URL", server.url),
    )
    assert "shown as written" in home.px0("workflows", "run", "hook", "--dry-run").stdout
    queue_item(home, "hook", {"t": NASTY})
    server.reply(body="thanks")
    home.px0("workflows", "run", "hook")
    request, form = server.requests
    assert request.json == {"text": f"New: {NASTY}", "all": [{"t": NASTY}], "n": 1, "fixed": 2}
    assert request.headers["Content-Type"] == "application/json"
    assert [unquote(part) for part in request.path.split("/")] == ["", "a", NASTY]
    assert request.query == {"q": NASTY}
    assert request.headers["X-Title"].encode("latin-1").decode() == " ".join(NASTY.split())
    assert "X-Evil" not in request.headers
    assert parse_qs(form.body.decode()) == {"t": [NASTY], "o": ["thanks"]}
    (written,) = (home.path / "output/in").iterdir()
    assert written.read_text() == "thanks"
    assert "$(touch pwned) {{ 7*7 }} .._.._up" in written.name
    assert not list(home.root.rglob("pwned"))


def test_a_retry_waits_as_long_as_the_server_asks(home, server):
    server.reply(500)
    server.reply(429, headers={"Retry-After": formatdate(time() + 7200, usegmt=True)})
    body = """'{"text": "{{ env.Q }}"}'"""
    home.workflow(
        "hook",
        f"""
        webhook: {{url: "{server.url}", body: {body}}}
        env: {{Q: 'a "b"'}}
        retry: {{max_attempts: 3, backoff: 0s}}
        """,
    )
    with home.spawn("workflows", "run", "hook") as run:
        until(
            lambda: sql(home, "SELECT 1 FROM runs WHERE json_extract(notes, '$.retry_at') > ?", time() + 7000)
        )
        run.kill()
    assert [request.json for request in server.requests] == [{"text": 'a "b"'}] * 2


def test_credentials_follow_a_redirect_on_their_own_host_only(home, server):
    with Recorder() as other:
        server.reply(308, headers={"Location": "/moved"})
        server.reply(307, headers={"Location": f"{other.url}/there"})
        home.workflow(
            "hook",
            f"""
            webhook:
              url: http://user:password1@{server.address}/here
              headers: {{X-Api-Key: key-key-key, X-Odd: private, Cookie: a=b}}
              json: {{a: 1}}
            """,
        )
        home.px0("workflows", "run", "hook")
    for request in server.requests:
        assert all(name in request.headers for name in ("Authorization", "X-Api-Key", "X-Odd", "Cookie"))
    (request,) = other.requests
    assert not any(name in request.headers for name in ("Authorization", "X-Api-Key", "X-Odd", "Cookie"))
    assert (request.method, request.json) == ("POST", {"a": 1})


def test_a_body_with_a_secret_does_not_follow_a_redirect_to_another_host(home, server):
    with Recorder() as other:
        server.reply(307, headers={"Location": other.url})
        home.workflow(
            "hook",
            f"env: {{TOKEN: '{SECRET}'}}\nwebhook: {{url: '{server.url}', json: ['{{{{ env.TOKEN }}}}']}}",
        )
        assert "holds a secret" in home.px0("workflows", "run", "hook", expect=1).stderr
    assert not other.requests


def test_no_secret_is_shown_however_the_server_quotes_it(home, server):
    server.respond = lambda request: (
        403,
        f"{request.target} {request.body.decode()} {request.headers['X-Key']}",
    )
    home.write("secrets.env", f"VALUE='{SECRET}'")
    home.workflow(
        "hook",
        """
        env_file: secrets.env
        env: {HOOK: "URL/T0001234ABCD", PLAIN: unremarkable-name}
        webhook:
          url: "{{ env.HOOK }}?v={{ env.VALUE }}"
          headers: {X-Key: "{{ env.PLAIN }}"}
          json: ["{{ env.VALUE }}"]
        """.replace("URL", server.url),
    )
    failed = home.px0("workflows", "run", "hook", expect=1)
    assert "answered 403" in failed.stderr
    assert server.requests[0].query == {"v": SECRET}
    shown = [failed.stdout, failed.stderr, json.dumps(sql(home, "SELECT detail, notes FROM runs"))]
    shown += [home.json("workflows", "run", "hook", "--dry-run")["would_run"]]
    shown += [path.read_text() for path in (home.path / ".state/logs").rglob("*") if path.is_file()]
    for fragment in ("s3cr3t", quote("hunter2 "), "T0001234ABCD", "unremarkable"):
        assert fragment not in "\n".join(shown)


def test_plain_http_is_refused_when_a_template_gives_it(home, server):
    # The proxy is ours, so nothing leaves this machine even where the request is allowed.
    home.workflow(
        "hook",
        f"env: {{TO: 'http://px0.invalid/x', http_proxy: '{server.url}'}}\nwebhook: {{url: '{{{{ env.TO }}}}'}}",
    )
    assert "webhooks.allow_http" in home.px0("workflows", "run", "hook", expect=1).stderr
    assert not server.requests
    home.config("webhooks: {allow_http: true}")
    home.px0("workflows", "run", "hook")
    assert [request.target for request in server.requests] == ["http://px0.invalid/x"]
