import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from px0.brain import fetching, queue
from px0.durations import DAY
from px0.errors import Px0Error
from px0.nightly import archive, backup, retention, runner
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


def test_retention_needs_no_tick_but_spares_runs_that_a_workflow_has_yet_to_follow(home):
    home.config("logs: {max_records: 1}")
    home.workflow("after-b", "trigger: {after: b}\nrun: 'true'")
    for name in "abab":
        home.workflow(name, "run: 'true'")
        home.px0("workflows", "run", name)
    night(home, retention, 1)
    assert [run.workflow for run in home.runs()] == list("bab")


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
    (home.root / ".git").mkdir()  # An empty one is no repository.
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


def test_the_queue_stops_draining_before_its_step_times_out():
    assert runner.TIMEOUTS["ingest"] > queue.TIME_BUDGET + fetching.TIME_LIMIT


def test_a_workbench_goes_with_its_read_only_folders_but_not_what_its_links_lead_to(home):
    outside = home.write("../outside/folder/keep.txt", "mine").parent
    outside.chmod(0o555)
    bench = home.write(".state/workbenches/a/0123456789ab/cache/module/file", "", 0o400).parents[2]
    (bench / "cache/module/link").symlink_to(outside)
    (bench.parent / "ba9876543210").symlink_to(outside)
    (home.store.workbenches / "b").symlink_to(outside.parent)
    for folder, mode in ((bench / "cache/module", 0o500), (bench / "cache", 0), (bench, 0o500)):
        folder.chmod(mode)
    assert night(home, retention, 0) == "removed nothing"
    assert night(home, retention, 30, Mode.DRY_RUN) == "would remove 2 workbenches"
    assert night(home, retention, 30) == "removed 2 workbenches"
    assert not os.listdir(bench.parent)
    assert (os.listdir(outside), outside.stat().st_mode & 0o777) == (["keep.txt"], 0o555)


@pytest.mark.parametrize("options", ["", "--separate-git-dir=../elsewhere", ".."])
def test_what_git_tracks_is_not_archived(home, options):
    for name in ("tracked", "loose"):
        home.workflow(name, "trigger: {on_start: true, once: true}\nrun: 'true'")
    for command in (f"init {options}", "add workflows/tracked.yaml", "update-index --split-index"):
        subprocess.run(["git", *command.split()], cwd=home.path, check=True, capture_output=True)
    home.tick()
    assert night(home, archive, 3) == "archived loose; left in place, as links or tracked by git: tracked"


def test_backups_rotate_and_leave_other_files_alone(home):
    home.config("backups: {keep: 2}")
    mine = home.write(".state/backups/state-mine.db", "")
    written = [night(home, backup, days).split()[1] for days in range(4)]
    assert sorted(os.listdir(mine.parent)) == [*written[2:], mine.name]


def test_damage_that_no_tick_reads_is_found_and_mended_from_the_last_sound_backup(home):
    home.workflow("a", "run: 'true'")
    home.px0("workflows", "run", "a")
    sound, spoilt = (home.store.backups / night(home, backup, days).split()[1] for days in (-2, -1))
    spoilt.write_bytes(spoilt.read_bytes()[:8192])
    with closing(sqlite3.connect(home.store.database)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        page, size = db.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'versions'"
        ).fetchone()
    with home.store.database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with pytest.raises(Px0Error, match=f"restored from .*{sound.name}"):
        night(home, backup, 0)
    assert [run.status for run in home.runs()] == ["success"]
    assert night(home, backup, 0).startswith("wrote")
