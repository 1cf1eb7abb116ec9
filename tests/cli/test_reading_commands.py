"""What the commands print, and how they exit."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.home import Home

EXAMPLES = Path(__file__).parents[2] / "workflows_examples"


def test_every_example_is_valid(home):
    shutil.copytree(EXAMPLES, home.store.workflows, dirs_exist_ok=True)
    home.px0("workflows", "validate")
    assert {row["state"] for row in home.json("workflows", "list")} == {"active"}


def test_the_examples_that_need_nothing_else_run(home):
    shutil.copytree(EXAMPLES, home.store.workflows, dirs_exist_ok=True)
    (home.root / "user/Documents").mkdir()
    for name in ("demo-disk-space", "demo-load", "backup", "backup-prune", "git-fetch"):
        home.px0("workflows", "run", name)
    assert len(list((home.root / "user/Backups").iterdir())) == 1


def test_next_fires_are_strictly_after_the_given_time(home):
    home.workflow("a", 'trigger: {schedule: "0 8 * * 1", timezone: Europe/Amsterdam}\nrun: x')
    fires = home.json("workflows", "next", "a", "--from", "2017-10-23T06:00Z", "--count", 2)
    assert fires == ["2017-10-30T07:00:00+00:00", "2017-11-06T07:00:00+00:00"]


def test_lists_filter_and_have_the_promised_shape(home):
    home.workflow("a", "trigger: {every: 1h}\ntags: [x]\nrun: 'false'")
    home.workflow("b", "enabled: false\nrun: 'true'")
    home.px0("workflows", "run", "a", expect=1)
    home.px0("workflows", "run", "b")
    (tagged,) = home.json("workflows", "list", "--tag", "x")
    assert (tagged["id"], tagged["state"], tagged["last_status"]) == ("a", "active", "failed")
    assert tagged["next_fire"].endswith("+00:00")
    assert [row["id"] for row in home.json("workflows", "list", "--state", "paused")] == ["b"]
    runs = home.json("runs", "list", "--since", "1h")
    assert [run["workflow"] for run in runs] == ["b", "a"]
    promised = (
        "id workflow trigger status reason due_at started_at ended_at late missed attempts exit_code summary"
    )
    assert set(promised.split()) <= runs[0].keys()
    assert home.json("runs", "list", "--failed") == home.json("runs", "list", "--workflow", "a") == runs[1:]
    assert home.json("runs", "list", "--limit", 1) == runs[:1]


@pytest.mark.parametrize(
    ("command", "exit_code", "message"),
    [
        ("workflows run bakcup", 3, 'did you mean "backup"?'),
        ("workflows show ../config", 3, "no workflow"),
        ("workflows run broken", 4, "workflows/broken.yaml:1"),
        ("workflows validate nope.yaml", 3, "nope.yaml"),
        ("workflows next backup --from soon", 2, "soon"),
        ("runs why backup", 3, "has not run yet"),
        ("runs show 0123", 3, "no run"),
        ("runs list --since 7", 2, "no unit"),
        ("summary hello", 2, "PX0_SUMMARY_FILE"),
    ],
)
def test_a_mistake_gets_its_exit_code_and_one_json_value(home, command, exit_code, message):
    home.workflow("backup", "run: x")
    home.workflow("broken", "run: [")
    assert message in home.json(*command.split(), expect=exit_code)["error"]


def test_a_list_of_runs_says_when_it_is_cut_short(home, machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", "trigger: {every: 1m}\nrun: x")
    laptop.serve("1h")
    assert "the newest 50" in home.px0("runs", "list").stderr
    assert home.px0("runs", "list", "--limit", 5).stderr == ""
    assert len(home.json("runs", "list")) == 60


@pytest.mark.parametrize(
    ("text", "severity", "message"),
    [
        ('trigger: {schedule: "0 0 9 * * ? 2020"}', "error", "never fires"),
        ("trigger: {every: 1M}", "error", "minutes or months"),
        ("on_success: {notify: desktop}", "warning", "text to send"),
    ],
)
def test_validation_names_what_was_hardly_meant(home, text, severity, message):
    home.workflow("a", f"run: x\n{text}")
    (problem,) = home.json("workflows", "validate", expect=None)["problems"]
    assert (problem["line"], problem["severity"]) == (2, severity)
    assert message in problem["message"]


def test_why_tells_of_lateness_the_error_and_the_edit(home, machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", 'trigger: {schedule: "0 * * * *"}\nrun: echo fine')
    laptop.tick()
    laptop.sleep("8h")
    laptop.serve("1m")
    story = home.px0("runs", "why", "a").stdout
    for part in (
        "due on Mon 2026-06-01 08:00:00",
        "30m late: the machine slept for 8h",
        "7 earlier fires",
        "version",
    ):
        assert part in story
    home.workflow("a", "run: echo no such table >&2; exit 2")
    home.px0("workflows", "run", "a", expect=1)
    story = home.px0("runs", "why", "a").stdout
    for part in ("by hand", "exited with code 2", "  no such table", "-run: echo fine"):
        assert part in story


def test_status_keeps_showing_a_one_time_fire_that_did_not_run(home, machine):
    laptop = machine("2026-06-01T00:30")
    laptop.workflow("a", "trigger: {at: 2026-06-01T01:00, max_late: 1h}\nrun: 'true'")
    laptop.tick()
    laptop.reboot("1d")
    laptop.tick()
    (missed,) = [problem for problem in home.json("status")["problems"] if problem["workflow"]]
    assert "max_late" in missed["message"]
    home.px0(*missed["remedy"].split()[1:])
    assert not [problem for problem in home.json("status")["problems"] if problem["workflow"]]


def test_colour_is_for_terminals_only(home):
    home.workflow("a", "run: x")
    assert "\x1b" not in home.px0("workflows", "list").stdout
    screen, terminal = pty.openpty()
    home.spawn("workflows", "list", stdout=terminal).wait()
    assert b"\x1b[32m" in os.read(screen, 4096)


def test_a_closed_pipe_is_no_error(home):
    home.workflow("a", "trigger: {every: 1s}\nrun: x")
    process = home.spawn(
        "workflows", "next", "a", "--count", 10000, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    process.stdout.close()
    assert process.stderr.read() == b""


def test_a_store_may_be_anywhere_and_hold_only_workflows(tmp_path):
    odd = Home(tmp_path, "50% off & 'more' 日本?#")
    odd.store.config.unlink()
    odd.workflow("é t", "run: px0 runs list --json | grep -c running")
    assert odd.px0("workflows", "run", "é t").stdout == "1\n"
    odd.close()


def test_a_run_in_the_default_store_finds_the_same_state(home):
    store = home.root / "user/.config/px0"
    (store / "workflows").mkdir(parents=True)
    (store / "workflows/a.yaml").write_text("run: px0 runs list --json | grep -c running")
    assert home.px0("workflows", "run", "a", env={"PX0_HOME": ""}).stdout == "1\n"
    assert (home.root / "user/.local/state/px0/state.db").exists()
