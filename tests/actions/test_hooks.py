import json
import time
import uuid

import pytest
import yaml

from px0.actions.courier import parcel
from px0.ops.status import overview
from tests.support.home import until
from tests.support.sending import NASTY, alerts_to, deliver, log_of, queue_item, sql, titles
from tests.support.servers import Recorder


@pytest.fixture
def server():
    with Recorder() as recorder:
        yield recorder


def notices(home):
    with home.access() as access:
        return " ".join(n.message for n in overview(access).problems if n.kind == "delivery")


def test_hooks_go_in_order_with_the_variables_and_names_of_their_run(home, server):
    home.config(f"channels: {{chat: 'json://{server.address}/{{target}}'}}")
    home.write("secrets.env", "WORD=swordfish-1")
    home.write("next.yaml", "# made by {{ workflow }}\nnotify: Read {{ what }}\n")
    home.write("kept.txt", "mine")
    home.workflow(
        "job",
        """
        trigger: {watch: {command: "true"}}
        env_file: secrets.env
        run: echo made; px0 summary Done; printf 41 > "$PX0_CARRY_OUT"
        on_success:
          create:
            - {path: kept.txt, template: next.yaml, args: {what: a}}
            - {path: "workflows/{{ status }}.yaml", template: next.yaml, args: {what: "{{ items[0] }}"}}
          run: |
            test -f workflows/success.yaml && echo "hook says $WORD"
            cat "$PX0_OUTPUT_FILE" "$PX0_ITEMS_FILE" > seen
            echo "$PX0_WORKFLOW $PX0_STATUS $PX0_EXIT_CODE $WORD" > variables
          webhook: {url: URL, json: ["{{ output }}", "{{ summary }}", "{{ carry }}", "{{ items }}"]}
          notify: {title: "{{ summary }}", body: "{{ items[0] }}", channel: chat.post, target: room}
        """.replace("URL", server.url),
    )
    queue_item(home, "job", NASTY)
    home.px0("workflows", "run", "job")
    assert home.read("kept.txt") == "mine"
    assert home.read("seen") == f"made\n{json.dumps([NASTY])}"
    assert home.read("variables") == "job success 0 swordfish-1\n"
    webhook, chat = server.requests
    assert webhook.json == ["made", "Done", "", [NASTY]]
    assert (chat.path, chat.json["title"], chat.json["message"]) == ("/room", "Done", NASTY)
    assert "hook says ********" in log_of(home, "job")
    assert "kept.txt exists" in log_of(home, "job")
    assert sql(home, "SELECT DISTINCT payload, next_at, error FROM deliveries") == [("{}", None, None)]
    assert list(yaml.safe_load(home.read("workflows/success.yaml"))) == ["notify"]
    assert "{{ 7*7 }}" in home.json("workflows", "run", "success", "--dry-run")["would_run"]
    assert not list(home.store.scratch.iterdir())


def test_a_failed_delivery_is_retried_without_running_anything_again(home, server):
    server.reply(503, "busy", {"Retry-After": "600"})
    home.workflow(
        "job",
        f"run: echo >> ran\non_success: {{run: echo >> hooked; false, webhook: {{url: '{server.url}'}}}}",
    )
    assert "answered 503" in home.px0("workflows", "run", "job").stderr
    assert "answered 503 Service Unavailable: busy; px0 keeps trying" in notices(home)
    assert sql(home, "SELECT kind FROM deliveries WHERE next_at > ?", time.time() + 400) == [
        ("on_success.webhook",)
    ]
    deliver(home)
    assert len(server.requests) == 1
    deliver(home, waited=True)
    assert (len(server.requests), home.lines("ran"), home.lines("hooked")) == (2, [""], [""])
    assert notices(home) == "its on_success.run failed: it exited with code 1"


def test_a_hook_that_never_ends_is_ended_and_holds_up_no_alert(home, server):
    alerts_to(home, server)
    home.workflow("job", "run: 'false'\non_failure: {run: 'echo $PX0_STATUS > began; sleep 999'}")
    home.workflow("brief", "run: 'true'\ntimeout: 2s\non_success: {run: 'yes | head -c 9000000; sleep 999'}")
    with home.spawn("workflows", "run", "job", "--scheduled") as run:
        until(lambda: home.read("began") == "failed\n" and titles(server) == ["job failed"])
        deliver(home, waited=True)
        assert sql(home, "SELECT tries, error FROM deliveries WHERE kind = 'on_failure.run'") == [(1, None)]
        assert "timed out after 2s" in home.px0("workflows", "run", "brief").stderr
        assert 1000 < len(log_of(home, "brief")) < 2 << 20
        home.close()
        run.wait()
    (home.path / "began").unlink()
    until(lambda: deliver(home, waited=True) or "never run twice" in notices(home))
    assert not home.read("began")


def test_pings_mark_the_start_and_the_end_and_a_stale_one_is_dropped(home, server):
    home.workflow("job", f"run: test -f fine\nping: {server.url}/ping/abcd-1234-5678?create=1")
    server.reply(500)
    server.reply(500)
    home.px0("workflows", "run", "job", expect=1)
    home.write("fine", "")
    home.px0("workflows", "run", "job")
    deliver(home, waited=True)
    ends = [request.path.removeprefix("/ping/abcd-1234-5678") for request in server.requests]
    assert ends == ["/start", "/fail", "/start", ""]
    ids = [uuid.UUID(request.query["rid"]) for request in server.requests if request.query["create"]]
    assert ids[0] == ids[1] != ids[2] == ids[3]
    assert "abcd-1234" not in home.log()
    assert not notices(home)


def test_a_workflow_is_paused_after_its_failures_and_the_stores_command_hears_of_each(home, server):
    home.config(f"channels: {{ops: 'json://{server.address}'}}\nnotify: {{run: echo $PX0_STATUS >> heard}}")
    home.workflow("job", "run: 'true'\nenv_file: gone.env\non_failure: {pause_after: 2, channel: ops}")
    for _ in range(2):
        home.px0("workflows", "run", "job", "--scheduled", expect=1)
    assert yaml.safe_load(home.read("workflows/job.local.yaml")) == {"enabled": False}
    assert titles(server) == ["job failed", "job is paused after 2 failures in a row"]
    assert home.lines("heard") == ["failed", "failed"]


def test_a_delivery_that_hangs_is_ended_and_kept_for_another_try(home, server, monkeypatch):
    server.reply(503)
    server.respond = server.hang
    home.workflow("job", f"run: 'true'\non_success: {{webhook: {{url: '{server.url}'}}}}")
    home.px0("workflows", "run", "job")
    monkeypatch.setattr(parcel, "_TIMEOUT", 1)
    deliver(home, waited=True)
    assert notices(home) == "its on_success.webhook failed: it timed out; px0 keeps trying"


def test_a_hook_has_the_carry_and_since_time_that_its_run_got(home):
    note = 'echo "$PX0_SINCE_TIME $(cat "$PX0_CARRY_IN")"'
    home.write("job.sh", f'{note} >> run; echo "$PX0_RUN_ID" > "$PX0_CARRY_OUT"')
    home.write("hook.sh", f"{note} >> hook")
    home.workflow("job", "run: sh job.sh\non_success: {run: sh hook.sh}")
    for _ in range(2):
        home.px0("workflows", "run", "job")
    assert home.lines("hook") == home.lines("run")
    assert home.runs()[0].id in home.lines("hook")[1]
