import psutil

from px0.masking import MASK
from tests.support.home import until

SECRET = "s3cret-0123456789"


def test_a_workflow_is_created_run_changed_and_removed(home, served):
    api = served.api
    new = {"schedule": "daily at 9am", "name": "job", "run": "echo out; echo err >&2"}
    assert len(api("POST", "/workflows", new, expect=201)["next_fires"]) == 3
    assert api("POST", "/workflows", new, expect=409)["conflict"]
    assert api("GET", "/workflows/job/next", count=1, **{"from": "2030-01-01T09:00Z"}) == [
        "2030-01-02T09:00:00+00:00"
    ]
    assert api("POST", "/workflows/job/dry-run")["would_run"] == new["run"]

    run = api("POST", "/workflows/job/run", wait=60)
    assert run["status"] == "success"
    assert api("GET", f"/runs/{run['id']}/output")["output"] == "out\n"
    assert "by hand" in api("GET", f"/runs/{run['id']}/why")["sentences"][0]
    assert "ended already" in api("POST", f"/runs/{run['id']}/cancel", expect=409)["error"]
    until(lambda: not psutil.Process(served.process.pid).children(), what="the server to reap its children")

    assert api("POST", "/workflows/job/skip", times=2)["skips_left"] == 2
    assert api("POST", "/workflows/job/pause")["state"] == "paused"
    assert [row["id"] for row in api("GET", "/workflows", state="paused")] == ["job"]
    assert api("PATCH", "/workflows/job", {"changes": {"timeout": "soon"}}, expect=422)["problems"]
    api("PATCH", "/workflows/job", {"changes": {"timeout": "5m"}})
    assert "timeout: 5m" in home.read("workflows/job.yaml")
    api("POST", f"/changes/{api('GET', '/changes')[0]['id']}/revert")
    assert "timeout" not in home.read("workflows/job.yaml")
    api("DELETE", "/workflows/job")
    api("GET", "/workflows/job", expect=404)


def test_agents_reminders_and_housekeeping_are_reachable(home, served):
    api = served.api
    api("POST", "/agents", {"name": "echo", "command": ["cat"]}, expect=201)
    assert api("POST", "/agents/echo/default")["default"]
    api("DELETE", "/agents/echo", expect=409)
    assert api("DELETE", "/agents/echo", force=True) == {"file": "agents/echo.yaml"}
    assert api("POST", "/reminders", {"text": "Stretch", "in": "2h"})["next_fires"]
    api("POST", "/nightly/run", step="backup")
    assert [(s["name"], s["status"]) for s in api("GET", "/nightly/report")["steps"]] == [("backup", "ok")]


def test_lists_are_the_commands_arrays_and_links_lead_through_each_once(home, served):
    def pages(url, key):
        while url:
            answer = served.get(url)
            yield "".join(row[key] for row in answer.json())
            url = answer.links.get("next", {}).get("url")

    for name in "abcde":
        home.workflow(name, "tags: [a&b]\nrun: 'true'")
    home.workflow("untagged", "run: 'true'")
    assert list(pages("/api/v1/workflows?limit=2&tag=a%26b", "id")) == ["ab", "cd", "e"]
    for name in "abcd":
        served.api("POST", f"/workflows/{name}/run", wait=60)
    assert list(pages("/api/v1/runs?limit=2", "workflow")) == ["dc", "ba"]
    for group in ("workflows", "runs"):
        assert served.api("GET", f"/{group}") == home.json(group, "list")


def test_a_mistaken_request_does_nothing_and_is_told_what_is_right(home, served):
    home.workflow("job", "run: 'true'")
    for request, body, status, advice in (
        ("POST /workflows/job/run?dry_run=true", None, 400, "parameters are scheduled, wait"),
        ("POST /workflows/job/run", {"dry_run": True}, 400, "takes no body"),
        ("GET /runs?workflw=job", None, 400, 'did you mean "workflow"'),
        ("GET /workflows?state=asleep", None, 400, "state: Invalid"),
        ("POST /workflows", None, 400, "fields are schedule, name"),
        ("POST /workflows", {"cron": "@daily", "run": "x"}, 400, "`cron`; its fields are schedule, name"),
        ("GET /workflows/job/run", None, 405, "openapi.json"),
        ("GET /jobs", None, 404, "openapi.json"),
    ):
        method, path = request.split()
        answer = served.stranger.request(method, f"/api/v1{path}", json=body, headers=served.bearer)
        assert answer.status_code == status, request
        assert advice in answer.json()["error"]
    assert home.runs() == []
    assert served.api("POST", "/workflows/job/run", {}, wait=60)["status"] == "success"


def test_an_agent_drafts_a_workflow_which_is_not_saved(home, served):
    served.api("POST", "/agents", {"name": "standin", "command": ["printf", "# id: today\\nrun: date\\n"]})
    draft = served.api("POST", "/drafts", {"sentence": "print the date", "agent": "standin"})
    assert (draft["id"], draft["text"], draft["preview"]["valid"]) == ("today", "run: date\n", True)
    assert served.api("GET", "/workflows") == []


def test_a_restart_gives_a_new_daemon(home, served):
    home.without_nightly()
    first = served.api("POST", "/daemon/start")["pid"]
    second = served.api("POST", "/daemon/restart")["pid"]
    assert first != second == served.api("GET", "/daemon/status")["pid"]


def test_a_secret_repeated_in_a_description_is_masked_in_lists(home, served):
    home.workflow(
        "job", f"description: uses {SECRET}\nenv: {{API_TOKEN: {SECRET}}}\ntrigger: {{every: 1d}}\nrun: x"
    )
    for path in ("/api/v1/workflows", "/api/v1/workflows/job", "/api/v1/timeline", "/calendar.ics"):
        assert f"uses {MASK}" in served.get(path).text, path
    assert served.api("GET", "/workflows", search=SECRET[:9]) == []


def test_secrets_are_masked_and_no_save_writes_a_mask_or_overwrites_an_unseen_edit(home, served):
    file = home.workflow("job", f"env:\n  API_TOKEN: {SECRET}\nrun: echo $API_TOKEN\n")
    served.api("POST", "/workflows/job/run", wait=60)
    for path in ("/workflows/job", "/runs/job/logs", "/runs/job/output"):
        text = served.get(f"/api/v1{path}").text
        assert (SECRET in text, MASK in text) == (False, True)

    shown = served.api("GET", "/workflows/job")
    edit = {"text": shown["source"] + "timeout: 5m\n", "version": shown["version"]}
    served.api(
        "PUT", "/workflows/job", edit | {"text": edit["text"].replace("API_TOKEN:", "OTHER:")}, expect=409
    )
    served.api("PUT", "/workflows/job", edit)
    served.api("PATCH", "/workflows/job", {"changes": {"env.API_TOKEN": MASK}})
    for stale in (edit, {"text": "run: x"}, {"text": "run: x", "local": True}):
        assert served.api("PUT", "/workflows/job", stale, expect=409)["conflict"]
    everything = "".join(path.read_text() for path in file.parent.iterdir())
    assert (SECRET in everything, MASK in everything, "5m" in everything) == (True, False, True)


def test_ids_cannot_leave_the_store(home, served):
    outside = home.write("outside.yaml", "run: touch ran\n")
    for name in ("..%2Foutside", "%2E%2E%2Foutside", "..%252Foutside", "a%00b", "x" * 300):
        for method, tail in (("GET", ""), ("DELETE", ""), ("POST", "/run"), ("PUT", "")):
            url = f"/api/v1/workflows/{name}{tail}"
            body = {"text": "run: x"} if method == "PUT" else None
            answer = served.stranger.request(method, url, json=body, headers=served.bearer)
            assert answer.status_code in (404, 422), (method, url, answer.text)
    served.api("POST", "/workflows", {"schedule": "manual", "name": "../made", "run": "x"}, expect=422)
    assert outside.read_text() == "run: touch ran\n"
    assert (home.runs(), home.read("made.yaml")) == ([], "")


def test_an_id_is_decoded_once(home, served):
    for name in ("a b", "a%20b"):
        home.workflow(name, "run: 'true'")
    assert served.api("DELETE", "/workflows/a%2520b")["id"] == "a%20b"


def test_a_followed_log_never_splits_a_character(home, served):
    home.workflow("job", r"run: printf 'a\n\303'; until test -e go; do sleep 0.05; done; printf '\251\n'")
    served.api("POST", "/workflows/job/run")
    first = until(lambda: (part := served.api("GET", "/runs/job/logs"))["log"] and part)
    home.write("go", "")
    until(lambda: home.runs(status="success"))
    rest = served.api("GET", "/runs/job/logs", offset=first["next_offset"])
    assert (first["log"] + rest["log"], first["finished"], rest["finished"]) == ("a\né\n", False, True)
    assert served.api("GET", "/runs/job/logs", offset=999)["size"] == 5


def test_metrics_count_failures_and_quote_odd_ids(home, served):
    home.config("notify: {on_failure: none}")
    home.workflow('o"d\\d', "run: 'false'")
    served.api("POST", "/workflows/o%22d%5Cd/run", wait=60)
    assert {
        "px0_ticking 0",
        'px0_workflows{state="active"} 1',
        'px0_runs_last_hour{status="failed"} 1',
        r'px0_workflow_consecutive_failures{workflow="o\"d\\d"} 1',
    } <= set(served.get("/metrics").text.splitlines())
    assert served.stranger.get("/health").json() == {"status": "ok", "ticking": False}
    assert served.stranger.head("/health").status_code == 200
