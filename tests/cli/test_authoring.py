import os
import subprocess

import pytest
import vobject

from px0.workflow.writing import to_yaml
from tests.support.agent import StandIn
from tests.support.home import until


def at_a_terminal(home, typed, *arguments):
    """Its exit code and what it said, when this is typed at it."""
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, typed.encode())
        process = home.spawn(*arguments, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        said = process.communicate(timeout=150)[0].decode()
    finally:
        os.close(keyboard)
        os.close(terminal)
    return process.returncode, said


def drafts(home):
    return [path.read_text() for path in (home.store.state / "drafts").iterdir()]


def test_a_one_time_add_is_owed_before_the_first_tick(home):
    home.px0("workflows", "add", "in 1s", "--name", "a", "--run", "true")
    until(lambda: home.tick() and home.runs("a", "success"))


def test_edit_takes_flags_and_dotted_keys(home):
    home.workflow("a", "run: one  # Mine\nreason: x\n")
    flags = ("--schedule", "every 5m", "--tag", "t", "--set", "env.V=1.10", "--unset", "reason")
    assert len(home.json("workflows", "edit", "a", *flags)["next_fires"]) == 3
    expected = 'run: one  # Mine\ntrigger:\n  every: 5m\ntags: [t]\nenv:\n  V: "1.10"\n'
    assert home.read("workflows/a.yaml") == expected


@pytest.mark.parametrize(
    ("flags", "file"), [((), "workflows/a.yaml"), (("--local",), "workflows/a.local.yaml")]
)
def test_what_the_editor_leaves_is_saved(home, flags, file):
    home.workflow("a", "run: one\n")
    editor = {"EDITOR": "echo noise; echo 'timeout: 5m' >>"}
    assert home.json("workflows", "edit", "a", *flags, env=editor)["changed"] == [file]
    assert home.read(file).endswith("timeout: 5m\n")
    assert not drafts(home)


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ('echo "oops: 1" >> "$1"', 4),
        ('echo "# oops" >> "$1"; exit 3', 1),
        ('echo "# oops" >> "$1"; echo "timeout: 1m" > "$PX0_HOME/workflows/a.local.yaml"', 5),
    ],
    ids=["invalid", "the editor fails", "changed meanwhile"],
)
def test_an_edit_that_cannot_be_saved_is_not_lost(home, script, code):
    home.workflow("a", "run: one\n")
    home.px0("workflows", "edit", "a", env={"EDITOR": f"sh {home.write('editor', script)}"}, expect=code)
    assert home.read("workflows/a.yaml") == "run: one\n"
    assert "oops" in drafts(home)[0]


def test_at_a_terminal_an_invalid_edit_can_be_tried_again(home):
    home.workflow("a", "run: one\n")
    script = 'grep -q rnu "$1" && echo "run: two" > "$1" || echo "rnu: two" > "$1"'
    home.env["EDITOR"] = f"sh {home.write('editor', script)}"
    code, said = at_a_terminal(home, "y\n", "workflows", "edit", "a")
    assert (code, home.read("workflows/a.yaml"), drafts(home)) == (0, "run: two\n", [])
    assert "Edit it again?" in said


def test_no_editor_is_guessed_without_a_terminal(home):
    home.workflow("a", "run: one\n")
    home.px0("workflows", "edit", "a", expect=2)


def test_rm_needs_consent(home):
    path = home.workflow("a", "run: one\n")
    home.px0("workflows", "rm", "a", input="y\n", expect=5)
    assert at_a_terminal(home, "\n", "workflows", "rm", "a")[0] == 5
    assert path.exists()
    assert "px0 changes revert" in at_a_terminal(home, "y\n", "workflows", "rm", "a")[1]
    assert not path.exists()


def test_new_shows_the_draft_and_saves_it_on_approval(home):
    StandIn(home, answer="run: date\ntrigger: {every: 1h}")
    new = ("workflows", "new", "print the date", "--name", "a")
    code, said = at_a_terminal(home, "n\n", *new)
    assert (code, home.read("workflows/a.yaml")) == (5, "")
    assert said.index("run: date") < said.index("Save it?")
    assert at_a_terminal(home, "yes\n", *new)[0] == 0
    assert "run: date" in home.read("workflows/a.yaml")


def test_new_feeds_problems_back_to_the_agent(home):
    script = "grep -q 'px0 refused it' && echo 'run: date' || echo 'rnu: date'"
    home.write("agents/fake.yaml", to_yaml({"command": ["sh", "-c", script]}))
    assert (
        home.json("workflows", "new", "print the date", "--agent", "fake", "--yes")["id"] == "print-the-date"
    )
    assert home.read("workflows/print-the-date.yaml") == "run: date\n"


def test_agenda_and_ical_print_a_paused_and_a_skipped_fire(home):
    for name, verb in (("a", "skip"), ("b", "pause")):
        home.workflow(name, "run: x\ntrigger: {every: 5d}\n")
        home.px0("workflows", verb, name)
    _, first, second = home.px0("agenda").stdout.splitlines()
    assert "skipped (skip)" in first
    assert "skipped (paused)" in second
    assert vobject.readOne(home.px0("ical", "--days", 7).stdout).vevent.summary.value == "a (skipped: skip)"
