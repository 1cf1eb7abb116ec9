import time

import httpx
import pytest

from px0.errors import Px0Error, RefusedError
from px0.tools import github
from px0.tools.github_access import token_for
from px0.tools.model import IssueArgs, IssueType, ReleaseArgs, SearchArgs
from px0.tools.protocol import Visit
from tests.support.servers import Recorder

TOKEN = "ghp_0123456789abcdef"


@pytest.fixture
def server(home, monkeypatch):
    # A stand-in gh that knows one server, and like the real one prefers a token in its environment.
    script = '#!/bin/sh\n[ -n "$GITHUB_TOKEN" ] && exec echo $GITHUB_TOKEN\n[ $3 = --hostname=git.test ] && echo own'
    monkeypatch.setenv("PATH", f"{home.write('bin/gh', script, 0o700).parent}:/usr/bin:/bin")
    with Recorder() as recorder:
        yield recorder


def visit():
    return Visit("", [], {})


def test_a_watch_follows_pages_and_then_asks_only_whether_they_changed(home, watched, server):
    pages = {"1": [{"id": 2}], "2": [{"id": 1}]}

    def respond(request):
        number = request.query.get("page", "1")
        etag = f'"{number}-{len(pages[number])}"'
        if request.headers["If-None-Match"] == etag:
            return 304, b""
        link = {"Link": f'<{server.url}/api/v3/repositories/7/issues?page=2>; rel="next"'}
        return 200, pages[number], {"ETag": etag} | (link if number == "1" else {})

    server.respond = respond
    home.write(".env", f"GITHUB_TOKEN={TOKEN}")
    watch = f"{{tool: github.list_issues, args: {{repo: o/r, base_url: '{server.url}/api/v3'}}}}"
    watched.define(f"{{watch: {watch}}}", "env_file: .env")
    assert watched.poll() == []
    pages["1"][0]["title"] = "renamed"
    pages["2"].append({"id": 3, "user": {"login": "octocat", "gists_url": "x"}})
    assert watched.poll() == [{"id": 3, "user": {"login": "octocat"}}]
    assert server.requests[0].path == "/api/v3/repos/o/r/issues"
    assert [r.headers["If-None-Match"] for r in server.requests] == [None, None, '"1-1"', '"2-1"']
    assert {r.headers["Authorization"] for r in server.requests} == {f"Bearer {TOKEN}"}


def test_a_rate_limit_puts_the_next_poll_off_until_it_is_reset(watched, server):
    reset = int(time.time()) + 3000
    server.reply(403, {"message": "No"}, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": reset})
    watched.define(
        f"{{watch: {{tool: github.list_releases, args: {{repo: o/r, base_url: '{server.url}'}}}}}}"
    )
    watched.poll()
    assert "rate limit" in watched.column("error")
    assert watched.column("next_poll") >= reset


@pytest.mark.parametrize(
    ("reply", "wait"),
    [((429, {}, {"Retry-After": 900}), 900), ((403, {"message": "secondary rate limit"}), 60)],
)
def test_a_secondary_rate_limit_is_obeyed(server, reply, wait):
    server.reply(*reply)
    with pytest.raises(Px0Error, match="rate limit"):
        github.releases(ReleaseArgs(repo="o/r", base_url=server.url), asked := visit())
    assert asked.wait == wait


def test_issues_pull_requests_and_draft_releases_are_told_apart(server):
    server.respond = lambda _: (200, [{"id": 1, "draft": True}, {"id": 2, "pull_request": {}}])
    where = {"repo": "o/r", "base_url": server.url}
    assert [i["id"] for i in github.issues(IssueArgs(**where), visit())] == [1]
    assert [i["id"] for i in github.issues(IssueArgs(**where, type=IssueType.PR), visit())] == [2]
    assert [i["id"] for i in github.releases(ReleaseArgs(**where), visit())] == [2]


def test_searches_need_a_token_and_a_complete_result(server, monkeypatch):
    args = SearchArgs(base_url=server.url, repo="o/r")
    with pytest.raises(Px0Error, match="no token"):
        github.my_prs(args, visit())
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    server.reply(200, {"items": [{"id": 1, "repository_url": "x/repos/o/r"}]})
    assert github.review_requests(args, visit()) == [{"id": 1, "repo": "o/r"}]
    assert server.requests[0].query["q"] == "is:pr review-requested:@me is:open repo:o/r"
    server.reply(200, {"items": [], "incomplete_results": True})
    with pytest.raises(Px0Error, match="only a part"):
        github.my_prs(args, visit())


def test_the_token_follows_neither_a_link_nor_a_redirect_to_another_server(server, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    args = ReleaseArgs(repo="o/r", base_url=server.url)
    with Recorder(lambda _: (200, [])) as other:
        server.reply(200, [], {"Link": f'<{other.url}/more>; rel="next"'})
        with pytest.raises(RefusedError):
            github.releases(args, visit())
        server.reply(301, b"", {"Location": f"{other.url}/moved"})
        github.releases(args, visit())
    assert [(r.path, r.headers["Authorization"]) for r in other.requests] == [("/moved", None)]


@pytest.mark.parametrize(
    ("api", "more", "declared", "token"),
    [
        ("https://api.github.com", {}, [], TOKEN),
        ("https://elsewhere.test", {}, [], None),
        ("https://git.test/api/v3", {}, [], "own"),
        ("https://elsewhere.test", {}, ["GITHUB_TOKEN"], TOKEN),
        ("https://elsewhere.test", {"GITHUB_API_URL": "https://elsewhere.test"}, [], TOKEN),
        ("https://api.github.com", {"GITHUB_API_URL": "https://elsewhere.test"}, [], None),
    ],
)
def test_a_token_is_chosen_only_for_the_server_it_is_meant_for(home, server, api, more, declared, token):
    env = {"PATH": str(home.path / "bin") + ":/bin", "GITHUB_TOKEN": TOKEN} | more
    assert token_for(httpx.URL(api), env, declared) == token


def test_no_token_is_chosen_for_plain_http():
    with pytest.raises(RefusedError, match="https"):
        token_for(httpx.URL("http://git.test"), {"GITHUB_TOKEN": TOKEN}, ["GITHUB_TOKEN"])
