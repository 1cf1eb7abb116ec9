import time
from datetime import datetime

import pytest

from px0.errors import ConflictError, InvalidError, UsageError
from px0.ops import authoring, drafting, inspection
from px0.ops.authoring import NewWorkflow
from px0.problems import ProblemsError
from tests.support.agent import StandIn
from tests.support.home import until
from tests.support.servers import Recorder


def add(home, schedule="daily", name="a", **options):
    with home.access() as access:
        return authoring.add(access, NewWorkflow(schedule=schedule, name=name, **options))


@pytest.mark.parametrize(
    ("timing", "line"),
    [
        ("*/5 * * * *", 'schedule: "*/5 * * * *"'),
        ("every 90m", "every: 90m"),
        ("every friday at 5pm", 'schedule: "0 17 * * 5"'),
        ("weekdays at 8:45", 'schedule: "45 8 * * 1-5"'),
    ],
)
def test_a_repeating_timing_gives_a_plain_file_and_three_fires(home, timing, line):
    saved = add(home, timing, run="cat", tags=["x"], timeout="5m", stdin="no")
    expected = f'tags: [x]\ntrigger:\n  {line}\nrun: cat\nstdin: "no"\ntimeout: 5m\n'
    assert home.read("workflows/a.yaml") == expected
    assert len(saved.next_fires) == 3
    assert saved.schedule


@pytest.mark.parametrize("timing", ["in 30m", "30m", "2090-01-01T09:00", "tomorrow 9am"])
def test_a_one_time_timing_is_tied_to_this_machine(home, timing):
    home.config("host: here\n")
    (fire,) = add(home, timing, run="true").next_fires
    assert datetime.fromisoformat(fire).timestamp() > time.time()
    assert "hosts: [here]" in home.read("workflows/a.yaml")


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"schedule": "2020-01-01T09:00", "run": "x"}, InvalidError),
        ({"schedule": "at 5", "run": "x"}, InvalidError),
        ({"name": "../a", "run": "x"}, InvalidError),
        ({"run": "x", "prompt": "y"}, UsageError),
        ({"run": "x", "method": "GET"}, UsageError),
        ({"run": "x", "timeout": "soon", "env": {"TOKEN": "abcdefgh123"}}, ProblemsError),
        ({"notify": "{{ nothing }}"}, ProblemsError),
    ],
)
def test_a_refused_add_writes_nothing(home, options, refusal):
    with pytest.raises(refusal):
        add(home, **options)
    assert not list(home.store.workflows.iterdir())


def test_add_overwrites_nothing(home):
    home.workflow("a", "run: mine\n")
    with pytest.raises(ConflictError):
        add(home, run="x")
    assert add(home, name=None, run="a").id == "a-2"
    assert home.read("workflows/a.yaml") == "run: mine\n"


def test_a_webhook_sends_what_was_typed_and_only_its_secrets_are_local(home):
    headers = {"Authorization": "Bearer {{ env.TOKEN }}", "X-Api-Key": "12345678abc", "X.Dot": "1"}
    data = {"small": 1e-7, "text": "1", "list": [None, True, {}]}
    with Recorder() as server:
        add(home, webhook=server.url, method="put", headers=headers, json=data, env={"TOKEN": "abcdefgh123"})
        home.px0("workflows", "run", "a")
    (request,) = server.requests
    assert (request.method, request.json) == ("PUT", data)
    assert [request.headers[name] for name in headers] == ["Bearer abcdefgh123", "12345678abc", "1"]
    local = 'env:\n  TOKEN: abcdefgh123\nwebhook:\n  headers:\n    X-Api-Key: "12345678abc"\n'
    assert home.read("workflows/a.local.yaml") == local


def test_a_notification_and_a_prompt_take_their_options(home):
    notify = {"body": "a\nb", "link": "https://example.org/", "channel": "chat", "target": "#x"}
    add(home, notify="Hi", **notify)
    add(home, name="b", prompt="Say hi", agent="codex", output="{{ date }}.md", max_attempts=2)
    with home.access() as access:
        assert inspection.show(access, "a").definition["notify"] == {"title": "Hi", **notify}
        shown = inspection.show(access, "b").definition
    assert (shown["agent"], shown["retry"]) == ("codex", {"max_attempts": 2})
    assert shown["output"] == {"path": "{{ date }}.md"}


def test_a_reminder_made_before_the_first_tick_is_sent_as_typed(home):
    text = "Pay {{ rent }} {% now $(date)"
    with Recorder() as server:
        home.config(f"channels: {{chat: '{server.url.replace('http', 'json')}'}}\n")
        assert "nothing ticks" in home.px0("remind", text, "--in", "1s", "--channel", "chat").stderr
        time.sleep(1)
        until(lambda: home.tick() and server.requests)
    (request,) = server.requests
    assert text in request.json.values()


@pytest.mark.parametrize("times", [{}, {"at": "5pm", "delay": "1h"}, {"at": "manual"}])
def test_a_reminder_needs_one_time(home, times):
    with home.access() as access, pytest.raises(UsageError):
        authoring.remind(access, "Tea", **times)


def test_a_draft_is_read_from_its_fence_and_one_that_stays_invalid_is_given_up(home):
    agent = StandIn(home, answer="Here:\n```yaml\n# id: Print date\nrun: date\n```\nEnjoy.")
    with home.access() as access:
        draft = drafting.draft(access, "print the date")
        assert (draft.id, draft.text) == ("print-date", "run: date\n")
        agent.will("rnu: date")
        with pytest.raises(InvalidError, match="3 tries"):
            drafting.draft(access, "print the date")
    assert "px0 refused it" in agent.prompt
    assert not list(home.store.workflows.iterdir())
