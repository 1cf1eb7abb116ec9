import stat

import pytest

from tests.web.serving import Served

CALL = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "run_workflow", "arguments": {"id": "job"}},
}
ACCEPT = {"Accept": "application/json, text/event-stream"}


@pytest.mark.parametrize("path", ["/api/v1/workflows/job/run", "/mcp"])
def test_a_foreign_host_or_origin_or_no_token_is_refused_and_nothing_runs(home, served, path):
    home.workflow("job", "run: 'true'")
    body = CALL if path == "/mcp" else {}
    calendar_token = served.greeting["calendar"].partition("=")[2]
    foreign = [
        *({"Host": host} for host in ("evil.example", "127.0.0.1.evil.example", "localhost@evil.example")),
        *({"Origin": origin} for origin in ("http://evil.example", "null", "http://127.0.0.1:1")),
        {"Host": "evil.example", "Origin": "http://evil.example"},
    ]
    for headers in foreign:
        assert (
            served.stranger.post(path, json=body, headers=served.bearer | ACCEPT | headers).status_code == 403
        )
    for headers in (
        {},
        {"Authorization": "Bearer"},
        {"Authorization": b"Bearer \xe9"},
        {"Authorization": f"Bearer {calendar_token}"},
        {"Cookie": f"token={served.token}"},
    ):
        answer = served.stranger.post(f"{path}?token={served.token}", json=body, headers=ACCEPT | headers)
        assert answer.status_code == 401
    assert home.runs() == []

    assert served.stranger.post(
        path, json=body, headers=served.bearer | ACCEPT | {"Origin": served.url}
    ).is_success
    assert len(home.runs()) == 1


def test_only_the_page_and_health_are_open_and_all_carries_the_policy(served):
    paths = [*served.api("GET", "/openapi.json")["paths"], "/api/v1/openapi.json", "/static/%2e%2e/guard.py"]
    assert [path for path in paths if served.stranger.get(path).status_code != 401] == ["/health"]
    assert served.get("/static/%2e%2e/guard.py").status_code == 404
    for path in ("/", "/static/app.js", "/metrics"):
        policy = served.stranger.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


def test_a_body_over_one_mebibyte_is_refused_however_it_is_sent(served):
    for path in ("/api/v1/workflows", "/mcp", "/session"):
        for content in (b" " * (2**20 + 1), iter([b" " * 2**19] * 2 + [b" "])):
            answer = served.stranger.post(path, content=content, headers=served.bearer)
            assert (answer.status_code, "1 MiB" in answer.text) == (413, True)


def test_a_link_works_once_and_gives_a_key_that_dies_with_the_server(home):
    with Served(home) as first:
        code = {"code": first.greeting["link"].partition("#code=")[2]}
        key = first.stranger.post("/session", json=code).json()["key"]
        as_page = {"Authorization": f"Bearer {key}"}
        assert first.stranger.post("/session", json=code).status_code == 401
        assert first.stranger.get("/api/v1/status", headers=as_page).status_code == 200
    with Served(home) as second:
        assert second.token == first.token
        assert second.stranger.get("/api/v1/status", headers=as_page).status_code == 401


def test_the_token_is_private_and_is_replaced_once_deleted_or_exposed(home, served):
    file = home.store.state / "web" / "token"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    for spoil in (file.unlink, lambda: file.chmod(0o644)):
        spoil()
        assert served.get("/metrics").status_code == 401
        served.bearer = {"Authorization": f"Bearer {file.read_text().strip()}"}
        assert served.get("/metrics").status_code == 200


def test_the_calendar_takes_its_own_token_and_never_the_full_one_in_a_url(home, served):
    home.workflow("daily", "trigger: {schedule: '0 9 * * *'}\nrun: 'true'")
    feed = served.stranger.get(served.greeting["calendar"])
    assert feed.headers["content-type"].startswith("text/calendar")
    assert "SUMMARY:daily" in feed.text
    assert served.stranger.get(f"/calendar.ics?token={served.token}").status_code == 401
    assert (
        served.stranger.get(served.greeting["calendar"].replace("calendar.ics", "metrics")).status_code == 401
    )
