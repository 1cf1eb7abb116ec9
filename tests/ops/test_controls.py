import time
from datetime import datetime
from pathlib import Path

import pytest

from px0.errors import InvalidError
from px0.ops import controls, editing
from px0.state import cursors, ticks
from tests.support.home import until

EVERY_SECOND = "run: 'true'\ntrigger: {every: 1s}\n"


def owed_since(home):
    with home.access() as access:
        row = cursors.get(access.db, "a")
    return row.real if row and row.active else None


def test_nothing_is_owed_from_a_pause_and_resuming_leaves_no_override(home):
    home.workflow("a", EVERY_SECOND)
    home.tick()
    with home.access() as access:
        assert controls.pause(access, "a").state == "paused"
        assert home.read("workflows/a.local.yaml") == "enabled: false\n"
        time.sleep(1.1)
        resumed = time.time()
        assert controls.resume(access, "a").state == "active"
    assert owed_since(home) >= resumed
    (run, *_) = until(lambda: home.tick() and home.runs("a"))
    assert datetime.fromisoformat(run.due_at).timestamp() - run.missed > resumed
    assert [path.name for path in home.store.workflows.iterdir()] == ["a.yaml"]


def test_resume_overrides_a_file_that_is_disabled_and_keeps_other_local_keys(home):
    home.workflow("a", "run: x\nenabled: false\n")
    home.write("workflows/a.local.yaml", "timeout: 5m  # here\n")
    with home.access() as access:
        assert controls.resume(access, "a").state == "active"
    assert home.read("workflows/a.local.yaml") == "timeout: 5m  # here\nenabled: true\n"


def test_neither_resume_nor_edit_starts_a_debt_while_nothing_is_meant_to_tick(home):
    home.workflow("a", EVERY_SECOND)
    with home.access() as access:
        controls.pause(access, "a")
        controls.resume(access, "a")
        assert owed_since(home) is None
        home.tick()
        ticks.owe_nothing(access.db)
        editing.change_keys(access, "a", {"timeout": "5m"})
        controls.resume(access, "a")
        assert owed_since(home) is None


def test_a_skipped_fire_is_recorded_and_the_next_one_runs(home):
    home.workflow("a", EVERY_SECOND)
    home.workflow("manual", "run: x\n")
    with home.access() as access:
        assert controls.skip(access, "a").skips_left == 1
        with pytest.raises(InvalidError):
            controls.skip(access, "manual")
    until(lambda: home.tick() and home.runs("a", "success"))
    assert [(run.status, run.reason) for run in home.runs("a")][:2] == [
        ("skipped", "skip"),
        ("success", None),
    ]


def test_rm_cancels_held_fires_and_revert_brings_the_file_back(home):
    text = EVERY_SECOND + "when: {lock_group: g}\n"
    home.workflow("holder", "run: sleep 100\nwhen: {lock_group: g}\n")
    holder = home.spawn("workflows", "run", "holder", "--quiet")
    try:
        until(lambda: home.runs("holder", "running"))
        home.workflow("a", text)
        home.write("workflows/a.local.yaml", "timeout: 5m\n")
        (held,) = until(lambda: home.px0("daemon", "tick") and home.runs("a", "pending"))
        with home.access() as access:
            removed = controls.remove(access, "a")
    finally:
        holder.kill()
        holder.wait()
    assert removed.cancelled == [held.id] == [run.id for run in home.runs("a", "cancelled")]
    assert (Path(removed.kept_in) / "a.local.yaml").exists()
    home.px0("changes", "revert", removed.change)
    assert home.read("workflows/a.yaml") == text
    assert home.read("workflows/a.local.yaml") == "timeout: 5m\n"
