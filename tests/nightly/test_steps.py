import sys
import time

import pytest

from px0.durations import DAY
from px0.nightly import archive, retention, runner
from px0.nightly.step import Mode, Night
from px0.ops import nightly
from px0.state import runs

TROUBLES = {
    "raise OSError('no')": "exited with code 1",
    "import time; time.sleep(99)": "timed out",
    "import os; os.kill(os.getpid(), 9)": "killed by signal 9",
}


def night(home, step, days, mode=Mode.ASKED):
    with Night(home.store, time.time() + days * DAY, mode) as later:
        return step.run(later).detail


@pytest.mark.parametrize("name", runner.TIMEOUTS)
def test_a_step_that_raises_hangs_or_is_killed_costs_only_itself(home, name):
    broken = [
        runner.Step(name, [sys.executable, "-c", code], 0.3 if "99" in code else 60) for code in TROUBLES
    ]
    others = [step for step in runner.steps_for(home.store, Mode.ASKED) if step.name != name]
    records = runner.run(home.store, broken + others)
    assert all(words in record["detail"] for words, record in zip(TROUBLES.values(), records, strict=False))
    assert [record["status"] == "failed" for record in records] == [True] * 3 + [False] * 6
    assert f"step {name} failed" in home.px0("status", expect=None).stdout


def test_retention_goes_by_the_settings_and_spares_the_newest_run(home):
    home.workflow("a", "run: echo hi; test -e fine")
    for code in (1, 0, 0):
        home.px0("workflows", "run", "a", expect=code)
        home.write("fine", "")
    home.tick()
    mine = home.write(".state/logs/runs/a/mine.log", "")

    def logs():
        return len(set(mine.parent.glob("*.log")) - {mine})

    assert night(home, retention, 20, Mode.DRY_RUN).startswith("would remove 1 log")
    assert logs() == 3
    night(home, retention, 20)
    assert (logs(), len(home.runs())) == (2, 3)
    assert "nothing is removed" in night(home, retention, 400, Mode.UNATTENDED)
    night(home, retention, 408, Mode.UNATTENDED)
    assert (logs(), len(home.runs()), mine.exists()) == (1, 1, True)
    home.config("logs: {retention_dais: 900}")
    assert home.json("nightly", "run", "--step", "retention", expect=1)["steps"][0]["status"] == "failed"


def test_records_past_the_cap_go_but_not_an_open_one(home):
    home.config("logs: {max_records: 5}")
    with home.access() as access, access.db.transaction():
        for number in range(500):
            run_id = runs.claim(access.db, "a", runs.Cause.MANUAL, number, due_at=0, claimed_at=time.time())
            if number:
                runs.update(access.db, run_id, status="success", open=0)
    assert night(home, retention, 1) == "removed 494 records"


def test_a_completed_workflow_is_archived_and_comes_back_without_firing(home):
    home.workflow("a", "trigger: {on_start: true, once: true}\nrun: echo x >> fired")
    home.workflow("a.local", "tags: [mine]")
    home.workflow("missed", "trigger: {at: '2020-01-01T00:00'}\nrun: ls")
    home.tick()
    assert night(home, archive, 1) == "archived nothing"
    assert night(home, archive, 3) == "archived a"
    assert home.read("workflows/archive/a.local.yaml")
    night(home, retention, 30)
    with home.access() as access:
        assert nightly.unarchive(access, "a").state == "completed"
    home.tick()
    assert night(home, archive, 1) == "archived nothing"
    assert home.lines("fired") == ["x"]
