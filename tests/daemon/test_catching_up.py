"""What is owed after sleep, edits, and changes of clock and zone."""

from zoneinfo import ZoneInfo

import pytest

from px0.state import ticks
from px0.state.runs import Status


def job(trigger, more=""):
    return f"trigger: {{{trigger}}}\nrun: x\n{more}"


HOURLY = job('schedule: "0 * * * *"')


def test_a_new_workflow_owes_nothing_for_the_morning(machine):
    laptop = machine("2026-06-01T08:00")
    laptop.serve("2026-06-01T12:00")
    laptop.workflow("a", job('schedule: "* * * * *"'))
    laptop.serve("90s")
    assert laptop.history() == ["06-01 12:01 success"]


def test_sleep_before_the_due_time_does_not_move_a_fire(machine):
    laptop = machine("2026-06-01T12:00")
    laptop.workflow("a", job('schedule: "0 1 * * *"'))
    laptop.serve("2026-06-01T18:00")
    laptop.sleep("3h")
    laptop.serve("2026-06-02T06:00")
    assert laptop.history() == ["06-02 01:00 success"]


def test_a_short_wake_with_the_lid_closed_runs_nothing(machine):
    laptop = machine("2026-06-01T08:00")
    laptop.workflow("a", job('schedule: "0 9 * * *"'))
    laptop.tick()
    laptop.sleep("3h")
    laptop.serve("20s")
    laptop.sleep("1h")
    laptop.serve("20s")
    assert laptop.started == []
    laptop.serve("15s")
    assert laptop.history() == ["06-01 09:00 success late"]


def test_a_step_of_the_wall_clock_is_not_sleep(machine):
    laptop = machine("2026-06-01T08:00")
    laptop.workflow("a", job('schedule: "0 9 * * *", on_wakeup: true'))
    laptop.tick()
    laptop.step_clock(3 * 3600)
    assert [run.trigger for run in laptop.tick()] == ["schedule"]


def test_ten_hourly_jobs_replay_four_at_a_time_after_eight_hours_asleep(machine):
    laptop = machine("2026-06-01T00:30")
    for number in range(10):
        laptop.workflow(f"job{number}", HOURLY)
    laptop.tick()
    laptop.sleep("8h")
    assert laptop.tick() == []
    laptop.idle(30)
    batches = []
    while batch := laptop.tick():
        assert laptop.tick() == []
        batches.append(len(batch))
        laptop.finish()
    assert batches == [4, 4, 2]
    assert laptop.history() == ["06-01 08:00 success late +7"] * 10


def test_a_fire_older_than_max_late_is_recorded_as_skipped(machine):
    laptop = machine("2026-06-01T12:00")
    laptop.workflow("a", job('schedule: "30 19 * * *", max_late: 2h'))
    laptop.tick()
    laptop.reboot("2026-06-02T10:57")
    laptop.serve("12h")
    assert laptop.history() == ["06-01 19:30 skipped/max_late late", "06-02 19:30 success"]


def test_fridays_job_runs_late_on_monday(machine):
    laptop = machine("2026-06-05T11:00")
    laptop.workflow("a", job('schedule: "0 16 * * 5"'))
    laptop.serve("1h")
    laptop.reboot("2026-06-08T09:00")
    laptop.serve("1d")
    assert laptop.history() == ["06-05 16:00 success late"]


def test_catchup_all_replays_in_order_one_after_the_other(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", job('schedule: "0 * * * *", catchup: all', "overlap: allow"))
    laptop.tick()
    laptop.idle("2026-06-01T03:00:10")
    for _ in range(3):
        assert len(laptop.tick()) == 1
        laptop.finish()
    assert laptop.history() == ["06-01 01:00 success late", "06-01 02:00 success late", "06-01 03:00 success"]


def test_catchup_all_replays_the_newest_hundred_and_counts_the_rest(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", job('schedule: "0 * * * *", catchup: all'))
    laptop.tick()
    laptop.idle("150h")
    laptop.drain()
    assert laptop.history()[:2] == ["06-03 02:00 skipped/catchup late +49", "06-03 03:00 success late"]
    assert len(laptop.started) == 100


def test_catchup_none_records_what_it_does_not_run(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", job('schedule: "0 * * * *", catchup: none'))
    laptop.tick()
    laptop.idle("2026-06-01T04:00:20")
    laptop.drain()
    assert laptop.history() == ["06-01 03:00 skipped/catchup late +2", "06-01 04:00 success"]


@pytest.mark.parametrize(
    ("old", "moved_at", "new", "fires"),
    [
        (
            "America/New_York",
            "2026-06-02T00:00",
            "Europe/London",
            ["06-01 13:00 success", "06-02 08:00 success"],
        ),
        (
            "Europe/London",
            "2026-06-02T09:00",
            "America/New_York",
            ["06-01 08:00 success", "06-02 08:00 success"],
        ),
        (
            "America/New_York",
            "2026-06-02T11:00",
            "Europe/London",
            ["06-01 13:00 success", "06-02 08:00 success late"],
        ),
    ],
)
def test_a_fixed_time_neither_repeats_nor_is_lost_when_the_machine_changes_zone(
    machine, old, moved_at, new, fires
):
    laptop = machine("2026-06-01T05:00", old)
    laptop.workflow("a", job('schedule: "0 9 * * *"'))
    laptop.serve(moved_at)
    laptop.zone = ZoneInfo(new)
    laptop.serve("2026-06-02T23:00")
    assert laptop.history() == fires


def test_nothing_repeats_when_the_clock_goes_back(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", HOURLY)
    laptop.serve("3h")
    laptop.step_clock(-2 * 3600)
    laptop.serve("3h")
    assert laptop.history() == [f"06-01 0{hour}:00 success" for hour in (1, 2, 3, 4)]


@pytest.mark.parametrize("trigger", ['schedule: "0 * * * *"', "every: 1h"])
def test_fires_resume_after_the_clock_was_wrongly_a_year_ahead(machine, trigger):
    laptop = machine("2027-06-01T00:00")
    laptop.workflow("a", job(trigger))
    laptop.serve("1h")
    laptop.step_clock(-365 * 86400)
    laptop.serve("2h")
    assert len(laptop.started) == 3


def test_restarts_and_cosmetic_edits_do_not_reset_an_interval(machine):
    laptop = machine("2026-06-01T00:00")
    laptop.workflow("a", job("every: 90m"))
    laptop.serve("1h")
    laptop.reboot("5m")
    laptop.workflow("a", job("every: 1h30m", "description: respelt"))
    laptop.serve("2h")
    assert laptop.history() == ["06-01 01:30 success", "06-01 03:00 success"]


def test_a_changed_schedule_owes_nothing_from_before(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", HOURLY)
    laptop.tick()
    laptop.idle("5h")
    laptop.workflow("a", job('schedule: "45 * * * *"'))
    laptop.serve("20m")
    assert laptop.history() == ["06-01 05:45 success"]


def test_nothing_is_owed_from_while_it_was_disabled_or_uninstalled(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", HOURLY + "enabled: false")
    laptop.serve("3h")
    laptop.workflow("a", HOURLY)
    laptop.serve("1h")
    ticks.owe_nothing(laptop.db)
    laptop.idle("3h")
    laptop.serve("1h")
    assert laptop.history() == ["06-01 04:00 success", "06-01 08:00 success"]


def test_fires_are_owed_from_while_the_file_was_broken(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", HOURLY)
    laptop.tick()
    laptop.workflow("a", HOURLY + "typo: 1")
    laptop.serve("3h")
    laptop.workflow("a", HOURLY)
    laptop.serve("1m")
    assert laptop.history() == ["06-01 03:00 success late +2"]


def test_a_file_that_is_empty_for_a_moment_at_its_due_time_loses_and_adds_nothing(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", HOURLY)
    laptop.serve("2026-06-01T00:59:59.9")
    laptop.workflow("a", "")
    laptop.idle(0.1)
    assert laptop.tick(rescan=False) == []
    laptop.idle(0.1)
    laptop.workflow("a", HOURLY)
    laptop.serve("10m")
    assert laptop.history() == ["06-01 01:00 success"]
    assert laptop.alerts() == []


def test_several_kinds_on_one_instant_fire_once(machine):
    laptop = machine("2026-06-01T00:00")
    laptop.workflow("a", job('schedule: ["0 1 * * *", "0 1,2 * * *"], every: 1h, at: "2026-06-01T01:00"'))
    laptop.serve("2h")
    assert laptop.history() == ["06-01 01:00 success", "06-01 02:00 success"]


def test_once_goes_on_until_the_first_success(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", job('schedule: "0 * * * *", once: true'))
    laptop.serve("2h", Status.FAILED)
    laptop.serve("5h")
    assert laptop.history() == ["06-01 01:00 failed", "06-01 02:00 failed", "06-01 03:00 success"]


def test_until_ends_clock_and_event_triggers_alike(machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", job('schedule: "0 12 * * *", on_start: true, until: 2026-06-02'))
    laptop.serve("4d")
    laptop.reboot("1h")
    laptop.serve("1d")
    assert [run.trigger for run in laptop.started] == ["start", "schedule", "schedule"]


def test_jitter_is_a_stable_offset_and_is_not_lateness(machine):
    laptop = machine("2026-06-01T00:00")
    laptop.workflow("a", job('schedule: "0 12 * * *", jitter: 1h'))
    laptop.serve("2d")
    first, second = laptop.runs()
    assert second.due_at - first.due_at == 86400
    assert 90 < first.due_at - first.occurrence < 3600
    assert not first.late


def test_on_start_fires_once_a_boot_and_on_wakeup_once_a_wake(machine):
    laptop = machine("2026-06-01T00:00")
    laptop.workflow("a", job("on_start: true, on_wakeup: true"))
    laptop.serve("1h")
    laptop.sleep("1h")
    laptop.drain()
    laptop.db.put("wakeup_asked", True)
    laptop.serve("1h")
    laptop.reboot("1h")
    laptop.serve("1h")
    assert [run.trigger for run in laptop.started] == ["start", "wakeup", "start"]
