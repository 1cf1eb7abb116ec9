import time
from collections import Counter
from datetime import UTC, datetime

from px0.ops import controls
from px0.ops.timeline import timeline
from px0.state.runs import Status


def hours_ago(hours):
    return datetime.fromtimestamp(time.time() - hours * 3600, UTC).isoformat(timespec="seconds")


def tally(lane):
    return sum((Counter(mark.counts) for mark in lane.marks), Counter())


def test_late_skipped_failed_and_coming_fires_and_sleep_are_told_apart(home, machine):
    laptop = machine(hours_ago(6.5))
    laptop.workflow("catches-up", "trigger: {every: 1h}\nrun: 'true'")
    laptop.workflow("lets-go", "trigger: {every: 1h, catchup: none}\nrun: 'true'")
    laptop.serve("90m", Status.FAILED)
    laptop.sleep("3h")
    laptop.serve("2h")
    with home.access() as access:
        controls.skip(access, "lets-go")
        drawn = timeline(access, hours=9)
    assert [tally(lane) for lane in drawn.lanes] == [
        {"failed": 1, "late": 1, "success": 2, "coming": 3},
        {"failed": 1, "skipped": 1, "success": 2, "will_skip": 1, "coming": 2},
    ]
    (sleep,) = drawn.sleeps
    (late,) = (mark for mark in drawn.lanes[0].marks if mark.kind == "late")
    assert sleep.start < late.at < sleep.end


def test_a_crowded_slot_shows_its_failure_and_counts_every_fire(home, machine):
    laptop = machine(hours_ago(1))
    laptop.workflow("often", "trigger: {every: 1m}\nrun: 'true'")
    for length, status in (("30m", Status.SUCCESS), ("1m", Status.FAILED), ("28m", Status.SUCCESS)):
        laptop.serve(length, status)
    with home.access() as access:
        (lane,) = timeline(access, hours=168, slots=20).lanes
    assert [mark.run for mark in lane.marks if mark.kind == "failed"] == [home.runs(status="failed")[0].id]
    assert (tally(lane)["success"], lane.continues) == (58, True)


def test_a_fire_held_since_before_the_window_is_still_shown(home, machine):
    laptop = machine(hours_ago(30))
    for name in ("first", "second"):
        laptop.workflow(name, f"trigger: {{at: '{hours_ago(29)}'}}\nwhen: {{lock_group: one}}\nrun: 'true'")
    laptop.tick()
    laptop.idle(3601)
    laptop.tick()
    with home.access() as access:
        lanes = timeline(access).lanes
    assert sorted((mark.slot, mark.kind) for lane in lanes for mark in lane.marks) == [
        (0, "held"),
        (0, "running"),
    ]
