import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from px0.actions import channels
from px0.actions.message import Route
from px0.config import AlertRoute, Config, NotifySettings
from px0.process import capture
from px0.workflow.model import OnFailure
from tests.support.home import until
from tests.support.sending import alerts_to, deliver, queue_alerts, sql, titles
from tests.support.servers import Recorder


@pytest.fixture
def server(home):
    with Recorder() as recorder:
        alerts_to(home, recorder)
        yield recorder


def test_one_alert_when_failing_starts_one_a_day_after_and_one_on_recovery(home, server):
    home.workflow("job", "trigger: {every: 52w}\nrun: test -f fine")
    home.tick()
    home.px0("workflows", "run", "job", expect=1)
    assert not sql(home, "SELECT 1 FROM deliveries")
    for _ in range(2):
        home.px0("workflows", "run", "job", "--scheduled", expect=1)
    assert titles(server) == ["job failed"]
    assert "exited with code 1" in server.requests[0].json["message"]
    sql(home, "UPDATE memory SET alerted_at = alerted_at - 86400")
    home.tick()
    home.write("fine", "")
    for _ in range(2):
        home.px0("workflows", "run", "job", "--scheduled")
    assert titles(server) == ["job failed", "job is still failing", "job has recovered"]


def test_a_file_with_a_typo_gives_one_alert(home, server):
    home.workflow("typo", "trigger: {schedul: '* * * * *'}\nrun: 'true'")
    home.tick()
    assert not server.requests
    sql(home, "UPDATE catalog SET absent_since = absent_since - 60")
    home.tick()
    home.tick()
    assert titles(server) == ["typo cannot be loaded"]
    assert "workflows/typo.yaml:1" in server.requests[0].json["message"]


def test_a_stuck_run_gives_one_alert(home, server):
    alerts_to(home, server, "runs: {stuck_after: 1s}")
    home.workflow("slow", "run: until test -f done; do sleep 0.2; done")
    with home.spawn("workflows", "run", "slow", "--scheduled"):
        try:
            until(lambda: home.px0("daemon", "tick") and server.requests)
            home.px0("daemon", "tick")
        finally:
            home.write("done", "")
    deliver(home)
    assert titles(server) == ["slow is stuck"]


def test_an_alert_that_failed_is_shown_masked_and_never_overtaken(home, server):
    home.config(
        f"channels: {{ops: 'json://{server.address}/T0KEN-12345'}}\nnotify: {{on_failure: tool, channel: ops}}"
    )
    server.reply(500, "no T0KEN-12345")
    queue_alerts(home, ("job", "first"))
    deliver(home)
    status = home.px0("status", expect=None).stdout
    assert "an alert could not be delivered: ops did not take" in status
    assert "T0KEN" not in status + home.log()
    queue_alerts(home, ("job", "second"))
    deliver(home)
    assert titles(server) == ["first", "first", "second"]
    assert sql(home, "SELECT DISTINCT next_at, error FROM deliveries") == [(None, None)]


def test_an_alert_is_given_up_after_a_day(home):
    home.config("notify: {on_failure: tool, channel: nowhere}")
    queue_alerts(home, ("old", "a"), ("new", "b"))
    sql(home, "UPDATE deliveries SET created_at = created_at - 86400 WHERE workflow = 'old'")
    deliver(home)
    assert sql(
        home, "SELECT next_at > ?, payload = '{}', error LIKE '%nowhere%' FROM deliveries", time.time()
    ) == [
        (None, True, True),
        (True, False, True),
    ]


def test_rival_couriers_send_each_alert_once(home, server):
    queue_alerts(home, *((f"w{n}", f"alert {n}") for n in range(10)))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(deliver, [home] * 6))
    assert titles(server) == [f"alert {n}" for n in range(10)]


def test_a_channel_that_hangs_holds_up_no_other(home, server):
    with ThreadPoolExecutor() as pool, Recorder() as frozen:
        frozen.respond = frozen.hang
        home.config(f"channels: {{a: 'json://{frozen.address}?rto=99', b: 'json://{server.address}'}}")
        for name, on_failure in (("a", "channel: a"), ("b", "channel: b"), ("c", "notify: none")):
            home.workflow(name, f"run: 'true'\non_failure: {{{on_failure}}}")
        with home.access() as access:
            access.refresh()
        queue_alerts(home, ("a", "slow"), ("c", "unwanted"))
        pool.submit(deliver, home)
        until(lambda: frozen.requests)
        queue_alerts(home, ("b", "quick"))
        until(lambda: sql(home, "SELECT workflow FROM deliveries WHERE next_at") == [("a",)])
        assert titles(server) == ["quick"]


@pytest.mark.parametrize(
    ("store", "own", "route"),
    [
        ({}, {}, Route("desktop")),
        ({}, {"channel": "a"}, Route("a")),
        ({"on_failure": AlertRoute.NONE}, {}, None),
        ({"on_failure": AlertRoute.NONE}, {"channel": "a"}, Route("a")),
        ({"on_failure": AlertRoute.TOOL, "channel": "s", "target": "t"}, {"target": "u"}, Route("s", "u")),
        ({"on_failure": AlertRoute.TOOL, "channel": "s"}, {"notify": AlertRoute.DESKTOP}, Route("desktop")),
        ({"on_failure": AlertRoute.DESKTOP, "channel": "s"}, {}, Route("desktop")),
        ({"channel": "s"}, {"notify": AlertRoute.TOOL}, Route("s")),
        ({"channel": "s"}, {}, Route("s")),
    ],
)
def test_a_workflows_route_wins_over_the_stores(store, own, route):
    assert channels.alert_route(Config(notify=NotifySettings(**store)), OnFailure(**own)) == route


def test_px0_notify_tries_the_route_of_alerts(home, server):
    assert home.json("notify", "--dry-run")["sent"] is False
    assert not server.requests
    assert home.px0("notify").stdout == 'Sent "A test from px0" to ops.\n'
    assert titles(server) == ["A test from px0"]
    assert 'did you mean "ops"' in home.px0("notify", "hi", "--channel", "opz", expect=4).stderr


def test_a_channel_that_apprise_cannot_use_is_reported_without_its_url():
    settings = NotifySettings(on_failure=AlertRoute.TOOL, channel="a")
    config = Config(notify=settings, channels={"a": "nosuch://s3cr3t-token"})
    why = channels.why_undeliverable(config, channels.alert_route(config))
    assert "channels.a" in why
    assert "s3cr3t" not in why


def test_a_parcel_cut_short_by_a_killed_courier_is_no_internal_error(home):
    answer = capture(home.store.command("px0.actions.courier.delivery"), stdin=b'{"kind', timeout=60)
    assert (answer.exit_code, answer.stdout, answer.stderr) == (0, b"", "")
