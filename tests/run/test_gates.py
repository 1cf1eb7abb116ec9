"""Gates, overlap and `after`, on a simulated machine."""

import pytest

from px0.daemon import alerts
from px0.daemon.decide import decide
from px0.state.memory import remember
from px0.state.runs import Status
from tests.support.simulation import instant

HOURLY = 'trigger: {schedule: "0 * * * *"}\nrun: x\n'


@pytest.fixture
def laptop(machine):
    return machine("2026-06-01T00:30")


def statuses(laptop, workflow=None):
    return [line.split(" ", 2)[2] for line in laptop.history(workflow)]


def test_hours_may_cross_midnight(laptop):
    laptop.workflow("a", HOURLY + 'when: {hours: "23:00-02:00"}')
    laptop.serve("24h")
    assert [line[6:11] for line in laptop.history() if "success" in line] == ["01:00", "23:00", "00:00"]
    assert statuses(laptop).count("skipped/hours") == 21


def test_not_before_spaces_runs_without_costing_a_punctual_fire(laptop):
    laptop.workflow("a", HOURLY + "when: {not_before: 2h}")
    laptop.tick()
    laptop.idle(1800.5)
    laptop.serve("4h")
    assert statuses(laptop) == ["success", "skipped/not_before"] * 2 + ["success"]


def test_a_spent_budget_skips_until_its_window_has_moved_on(laptop):
    laptop.workflow("a", HOURLY + "when: {budget: 10m/150m}")
    laptop.tick()
    for _ in range(5):
        laptop.idle("1h")
        laptop.tick()
        laptop.finish(busy=360)
    assert [status.split()[0] for status in statuses(laptop)] == [
        "success",
        "success",
        "skipped/budget",
        "success",
        "success",
    ]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("", ["running", "skipped/overlap", "skipped/overlap"]),
        ("overlap: wait", ["running", "pending/overlap +1"]),
        ("overlap: allow", ["running"] * 3),
        ("overlap: replace", ["running/replaced", "pending/overlap +1"]),
    ],
)
def test_overlap_policies(laptop, policy, expected):
    laptop.workflow("a", HOURLY + policy)
    laptop.tick()
    for length in ("30m", "1h", "1h"):
        laptop.idle(length)
        laptop.tick()
    assert statuses(laptop) == expected


def test_a_lock_group_lets_one_through_at_a_time(laptop):
    for name in "abc":
        laptop.workflow(name, HOURLY + "when: {lock_group: disk}")
    laptop.tick()
    laptop.idle("30m")
    assert len(laptop.tick()) == 1
    assert statuses(laptop) == ["running", "pending/lock_group", "pending/lock_group"]
    laptop.drain()
    assert statuses(laptop) == ["success"] * 3


def test_a_held_fire_takes_in_newer_ones_and_runs_once_on_mains_power(laptop):
    laptop.workflow("a", HOURLY + "when: {ac_power: true}")
    laptop.serve("3h")
    assert laptop.history() == ["06-01 03:00 pending/ac_power +2"]
    laptop.db.write("INSERT INTO probes VALUES ('ac_power', 1, ?)", laptop.now)
    laptop.drain()
    assert laptop.history() == ["06-01 03:00 success +2"]


def test_max_late_still_counts_for_a_held_fire(laptop):
    laptop.workflow("a", 'trigger: {schedule: "0 1 * * *", max_late: 1h}\nrun: x\nwhen: {network: true}')
    laptop.serve("2h")
    assert statuses(laptop) == ["skipped/max_late"]


def test_pausing_drops_a_held_fire_and_says_so(laptop):
    laptop.workflow("a", HOURLY + "when: {network: true}")
    laptop.serve("1h")
    laptop.workflow("a", HOURLY + "when: {network: true}\nenabled: false")
    laptop.tick()
    assert statuses(laptop) == ["skipped/paused"]


def test_another_hosts_workflow_is_left_alone(laptop):
    laptop.workflow("theirs", HOURLY + "when: {hosts: [elsewhere]}")
    laptop.workflow("ours", HOURLY + f"when: {{hosts: [elsewhere, {laptop.config.host_name.upper()}]}}")
    laptop.serve("1h")
    assert [run.workflow for run in laptop.runs()] == ["ours"]


def test_skip_takes_the_next_fires(laptop):
    laptop.workflow("a", HOURLY)
    remember(laptop.db, "a", skips_left=2)
    laptop.serve("3h")
    assert statuses(laptop) == ["skipped/skip", "skipped/skip", "success"]


@pytest.mark.parametrize(
    ("ending", "followers"),
    [
        (Status.SUCCESS, {"success", "any"}),
        (Status.FAILED, {"failed", "any"}),
        (Status.TIMEOUT, {"failed", "any"}),
        (Status.DEFERRED, set()),
        (Status.CANCELLED, set()),
    ],
)
def test_after_follows_the_endings_that_it_names(laptop, ending, followers):
    laptop.workflow("a", HOURLY)
    for wanted in ("success", "failed", "any"):
        laptop.workflow(wanted, f"trigger: {{after: {{workflow: a, status: {wanted}}}}}\nrun: x")
    laptop.serve("1h", ending)
    assert sorted(run.workflow for run in laptop.started) == sorted({"a", *followers})


def test_an_after_fire_waits_for_its_broken_file(laptop):
    laptop.workflow("a", HOURLY)
    laptop.workflow("b", "trigger: {after: a}\nrun: x")
    laptop.tick()
    laptop.workflow("b", "trigger: {after: a}\nrnu: x")
    laptop.serve("1h")
    assert statuses(laptop, "b") == ["pending/invalid"]
    laptop.workflow("b", "trigger: {after: a}\nrun: x")
    laptop.drain()
    assert statuses(laptop, "b") == ["success"]


def test_a_cycle_fires_nothing(laptop):
    laptop.workflow("a", 'trigger: {schedule: "0 * * * *", after: b}\nrun: x')
    laptop.workflow("b", "trigger: {after: a}\nrun: x")
    laptop.serve("2h")
    assert laptop.runs() == []


def test_failing_gives_one_alert_a_daily_reminder_and_one_on_recovery(laptop):
    laptop.workflow("a", HOURLY)
    for _ in range(6):
        laptop.serve("6h", Status.FAILED)
        alerts.remind_of_failures(laptop.db, laptop.now)
    laptop.serve("3h")
    assert laptop.alerts() == ["a failed", "a is still failing", "a has recovered"]


def test_a_run_that_was_starting_when_the_power_went_is_not_launched_again(laptop):
    laptop.workflow("a", HOURLY)
    laptop.tick()
    laptop.idle("30m")
    laptop.tick()
    laptop.db.write("UPDATE runs SET status = 'pending'")
    laptop.reboot("5m")
    laptop.tick()
    assert statuses(laptop) == ["interrupted"]
    assert laptop.alerts() == ["a failed"]


@pytest.mark.parametrize(("found", "overruns"), [("40m", [1, 1]), ("89m", [0, 1])])
def test_a_late_run_overruns_once_it_has_gone_on_for_as_long_as_it_was_late(laptop, found, overruns):
    laptop.workflow("a", HOURLY)
    laptop.tick()
    laptop.idle(found)
    assert [run.late for run in laptop.tick()] == [True]
    for due, expected in zip(("2026-06-01T02:00", "2026-06-01T03:00"), overruns, strict=True):
        laptop.idle(due)
        decided = decide(laptop.db, laptop.config, laptop.moment, laptop.zone, rescan=True)
        assert len(decided.dispatcher.overrun) == expected


def test_no_run_is_replaced_for_a_fire_that_a_gate_holds(laptop):
    laptop.workflow("a", HOURLY + "overlap: replace\nwhen: {ac_power: true, lock_group: disk}")
    laptop.tick()
    for length, on_mains, expected in (
        ("30m", 1, ["running"]),
        ("1h", 0, ["running", "pending/ac_power"]),
        ("1m", 1, ["running/replaced", "pending/overlap"]),
    ):
        laptop.idle(length)
        laptop.db.write("REPLACE INTO probes VALUES ('ac_power', ?, ?)", on_mains, laptop.now)
        laptop.tick()
        assert statuses(laptop) == expected


def test_runs_that_end_between_two_ticks_are_each_followed(home):
    home.workflow("up", "run: test -e fine")
    home.workflow("down", "trigger: {after: {workflow: up, status: any}}\nrun: echo $PX0_STATUS >> told")
    home.tick()
    for exit_code in (1, 0, 0):
        home.px0("workflows", "run", "up", expect=exit_code)
        home.write("fine", "")
    home.tick()
    assert home.lines("told") == ["failed", "success", "success"]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [("00:30", ["success late +2", "success"]), ("03:20", ["success late +2", "skipped/skip"])],
)
def test_fires_that_were_missed_use_up_the_skips_that_meant_them(laptop, asked, expected):
    laptop.workflow("a", HOURLY)
    laptop.tick()
    remember(laptop.db, "a", skips_left=2, skips_from=instant(f"2026-06-01T{asked}"))
    laptop.idle("3h")
    laptop.serve("1h")
    assert statuses(laptop) == expected


def test_a_fire_past_max_late_uses_up_the_skip_that_meant_it(laptop):
    laptop.workflow("a", "trigger: {schedule: '0 * * * *', max_late: 5m}\nrun: x")
    laptop.tick()
    remember(laptop.db, "a", skips_left=1, skips_from=instant("2026-06-01T00:30"))
    laptop.idle("1h")
    laptop.serve("1h")
    assert [status.split()[0] for status in statuses(laptop)] == ["skipped/skip", "success"]
