import subprocess
import sys
from pathlib import Path

import pytest
import vobject
from hypothesis import given
from hypothesis import strategies as st

from px0.errors import ConflictError, RefusedError
from px0.ops import editing, inspection
from px0.workflow.writing import to_yaml
from px0.yamlfile.editing import data_of, with_keys
from tests.support.home import until


@given(st.text(), st.text("a1:# \n\t'\"{-|é"))
def test_any_text_reads_back_as_written(first, second):
    data = {"a": first, "b": {"c": second}, "d": [first, second, {"e": second, "f": "no"}]}
    assert data_of(to_yaml(data).encode(), "") == data


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        (
            "é: 0755  # 日本\r\nb: 'x' # c\r\n",
            {"b": "y", "c.d": 1},
            "é: 0755  # 日本\r\nb: 'y' # c\r\nc:\r\n  d: 1\r\n",
        ),
        ("t: {a: 1.10, b: no}\n", {"t.a": None, "t.c": "16:00"}, 't: {b: no, c: "16:00"}\n'),
        ("\ufeff# only", {"a": True}, "\ufeff# only\na: true\n"),
        ("a: |\n  x\n\n# c\nt:\n  b: 1\n", {"a": "y", "t.b": None}, 'a: "y"\n\n# c\n'),
    ],
)
def test_an_edit_touches_only_its_keys(before, changes, after):
    assert with_keys(before, changes) == after


def test_saving_masked_text_keeps_the_secret_and_refuses_doubt(home):
    home.workflow("a", "run: one\nenv: {TOKEN: abcdefgh12345}\n")
    with home.access() as access:
        shown = inspection.show(access, "a")
        with pytest.raises(RefusedError, match="unclear"):
            editing.save_source(access, "a", shown.source.replace("TOKEN", "OTHER"), shown.version)
        editing.save_source(access, "a", shown.source.replace("one", "two"), shown.version)
        with pytest.raises(ConflictError):
            editing.save_source(access, "a", shown.source, shown.version)
    assert home.read("workflows/a.yaml") == "run: two\nenv: {TOKEN: abcdefgh12345}\n"


def test_a_one_time_add_is_owed_before_the_first_tick(home):
    home.px0("workflows", "add", "in 1s", "--name", "a", "--run", "true")
    until(lambda: home.tick() and home.runs("a", "success"))


def test_an_invalid_edit_is_neither_saved_nor_lost(home):
    home.workflow("a", "run: one\n")
    home.px0("workflows", "edit", "a", env={"EDITOR": "echo 'oops: 1' >>"}, expect=4)
    assert home.read("workflows/a.yaml") == "run: one\n"
    assert "oops" in next((home.store.state / "drafts").iterdir()).read_text()


def test_rm_needs_consent_and_keeps_the_override(home):
    home.workflow("a", "run: one\n")
    assert home.json("workflows", "pause", "a")["state"] == "paused"
    home.px0("workflows", "rm", "a", expect=5)
    assert (Path(home.json("workflows", "rm", "a", "--force")["kept_in"]) / "a.local.yaml").exists()


def test_a_channel_is_kept_locally_and_masked(home):
    assert "abcdefgh123" not in home.px0("config", "set", "channels.chat", "slack://abcdefgh123/x").stdout
    assert "abcdefgh123" in home.read("config.local.yaml")
    home.px0("config", "set", "backups.keep", "many", expect=4)


def test_the_calendar_parses_and_marks_a_skip(home):
    home.workflow("a", "run: one\ntrigger: {every: 1s}\n")
    home.px0("workflows", "skip", "a")
    calendar = home.json("ical", "--each", 2)
    assert [e.status.value for e in vobject.readOne(calendar["ical"]).vevent_list] == [
        "CANCELLED",
        "CONFIRMED",
    ]
    assert calendar["left_out"]


def test_the_schema_accepts_every_example_and_no_unknown_key(home):
    home.px0("init")
    check = [
        Path(sys.executable).with_name("check-jsonschema"),
        "--schemafile",
        home.path / ".schemas/workflow.json",
    ]
    usual = home.workflow("a", "run: true\nenv: {A: 1, B: false}\nwhen:\n")
    assert subprocess.call([*check, usual, *Path(__file__).parents[2].glob("workflows_examples/*.yaml")]) == 0
    assert subprocess.call([*check, home.workflow("b", "rnu: x\n")]) == 1


def test_new_feeds_problems_back_and_saves_only_on_approval(home):
    script = "grep -q 'px0 refused it' && echo 'run: date' || echo 'rnu: date'"
    home.write("agents/fake.yaml", to_yaml({"command": ["sh", "-c", script]}))
    new = ("workflows", "new", "print the date", "--name", "a", "--agent", "fake")
    home.px0(*new, expect=5)
    assert not home.read("workflows/a.yaml")
    home.px0(*new, "--yes")
    assert home.read("workflows/a.yaml") == "run: date\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-be", "utf-16"])
def test_an_edit_keeps_the_encoding(home, encoding):
    bom, path = "\ufeff" * (encoding == "utf-16-be"), home.workflow("a", "")
    path.write_bytes(f"{bom}run: é # 日本\r\n".encode(encoding))
    with home.access() as access:
        editing.change_keys(access, "a", {"timeout": "5m"})
    assert path.read_bytes() == f"{bom}run: é # 日本\r\ntimeout: 5m\r\n".encode(encoding)


def test_a_setting_that_the_override_has_is_changed_there(home):
    home.write("config.local.yaml", "backups: {keep: 3}\n")
    assert home.json("config", "set", "backups.keep", "4")["value"] == 4
    assert home.read("config.local.yaml") == "backups: {keep: 4}\n"


def test_the_agenda_marks_hours_and_clock_changes(home):
    home.workflow(
        "a", "run: x\ntrigger: {schedule: 30 2 * * *, timezone: Europe/Berlin}\nwhen: {hours: 09:00-17:00}"
    )
    fires = home.json("agenda", "--days", 366, "--each", 400)["fires"]
    assert {fire["skipped"] for fire in fires} == {"hours"}
    assert sum(fire["clock_change"] for fire in fires) >= 2
