"""What keeps an unattended agent from running away with time or money."""

import time
from zoneinfo import ZoneInfo

import pytest

from px0 import clock
from px0.daemon.decide import decide
from px0.durations import HOUR, MINUTE
from px0.run.launch import launch
from px0.state import runs
from px0.state.memory import remember
from tests.support.agent import StandIn
from tests.support.home import until
from tests.support.servers import Recorder


@pytest.fixture
def alerts(home):
    with Recorder() as server:
        channel = server.url.replace("http://", "json://")
        home.config(f"channels: {{ops: '{channel}'}}\nnotify: {{on_failure: tool, channel: ops}}")
        yield server.requests


class Night:
    """Ticks at made-up times, each with the state opened anew as after a restart. The runs are real."""

    def __init__(self, home):
        self.home, self.real = home, clock.read()
        self.start = (time.time() // HOUR + 1) * HOUR
        self.tick(-1)

    def tick(self, minute):
        """Returns how many runs it started, once they have ended."""
        now = self.start + minute * MINUTE
        passed = now - self.real.wall
        moment = self.real._replace(
            wall=now, awake=self.real.awake + passed, uptime=self.real.uptime + passed
        )
        with self.home.access() as access:
            started = decide(
                access.db, access.config, moment, ZoneInfo("UTC"), rescan=True
            ).dispatcher.started
            if started:
                launch(access.store, [run.id for run in started])
                until(lambda: not runs.active(access.db))
                remember(access.db, "job", last_started_at=now)
        return len(started)

    def end(self):
        until(lambda: not self.home.processes())


def test_an_agent_that_reads_its_input_to_the_end_exits_at_once(home):
    home.write("agents/reader.yaml", "command: [wc, -c]")
    home.write("agents/argued.yaml", """command: [sh, -c, 'wc -c', sh, "{prompt}"]""")
    home.write("long.md", "word " * 40_000)
    home.workflow("piped", "prompt_file: long.md\nagent: reader")
    home.workflow("argued", "prompt: Hi\nagent: argued")
    assert int(home.px0("workflows", "run", "piped").stdout) > 200_000
    assert int(home.px0("workflows", "run", "argued").stdout) == 0


def test_an_agent_that_waits_on_a_question_times_out_with_one_alert_and_no_burst(home, alerts):
    opencode = StandIn(home, "opencode", answer="May I go on?", cost=0.5, hang=True)
    workflow = "trigger: {schedule: '* * * * *'}\nprompt: Hi\nagent: opencode\n"
    home.workflow("job", workflow + "timeout: 8s")
    with home.access() as access:
        night = Night(home)

        def tick(minute):
            moment = night.real._replace(wall=night.start + minute * MINUTE)
            return decide(access.db, access.config, moment, ZoneInfo("UTC"), rescan=True).dispatcher.started

        launch(access.store, [run.id for run in tick(0)])
        until(lambda: opencode.calls)
        assert [tick(minute) for minute in (1, 2, 3)] == [[], [], []]
        night.end()
        assert tick(3.5) == []

    waited, *others = home.runs("job")
    assert (waited.status, waited.cost_usd) == ("timeout", 0.5)
    assert [(run.status, run.reason) for run in others] == [("skipped", "overlap")] * 3
    assert "May I go on?" in home.px0("runs", "logs", waited.id).stdout
    assert len(alerts) == 1


def test_a_five_minute_prompt_that_fails_all_night_runs_three_times_and_then_hourly(home, alerts):
    claude = StandIn(home, error="Not logged in", exit_code=1)
    home.workflow("job", "trigger: {schedule: '*/5 * * * *'}\nprompt: Hi")
    night = Night(home)
    fired = [minute for minute in range(0, 6 * 60, 5) if night.tick(minute)]
    night.end()
    assert fired == [0, 5, 10, 70, 130, 190, 250, 310]
    assert {run.reason for run in home.runs("job", "skipped")} == {"cooling_down"}
    assert len(alerts) == 1

    claude.will("Back again.")
    assert [minute for minute in range(360, 380, 5) if night.tick(minute)] == [370, 375]


def test_a_money_budget_skips_fires_until_the_spending_leaves_its_window(home):
    StandIn(home, cost=1.25)
    home.workflow("job", "trigger: {schedule: '0 * * * *'}\nprompt: Hi\nwhen: {budget: $2/6h}")
    night = Night(home)
    assert [night.tick(hour * 60) for hour in range(7)] == [1, 1, 0, 0, 0, 0, 1]
    skipped = home.runs("job", "skipped")[0]
    assert (skipped.reason, skipped.detail) == ("budget", "$2.50 of the budget $2/6h is spent")


def test_a_runs_cost_is_that_of_its_judge_and_of_each_attempts_own_turn(home):
    claude = StandIn(home, cost=1.0)
    StandIn(home, "opencode", answer="YES", cost=0.25)
    home.config("notify: {on_failure: none}")
    home.workflow(
        "job",
        """
        prompt: Hi
        session: continue
        when: {check: px0 judge --agent opencode Now}
        retry: {max_attempts: 2, backoff: 0s}
        """,
    )
    home.px0("workflows", "run", "job")
    claude.will(error="Overloaded", cost=1.0)
    home.px0("workflows", "run", "job", "--scheduled", expect=1)
    assert [run.cost_usd for run in home.runs("job")] == [1.0, 2.25]
    claude.will(error="Rate limit", cost=0)
    home.px0("workflows", "run", "job", expect=1)
    assert home.runs("job")[-1].cost_usd == 0
