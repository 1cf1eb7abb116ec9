import pytest

from px0.errors import RefusedError
from px0.history import scope, snapshot
from px0.history.changes import recording, save_hand_edits
from px0.ops import changes


def checkpoint(home):
    return save_hand_edits(home.store, scope.everything(home.store))


def test_a_removal_is_undone_with_its_unrecorded_edit_and_its_executable_bit(home):
    checkpoint(home)
    handler = home.write("handlers/tidy.sh", "echo tidy\n", 0o755)
    with recording(home.store, "Remove tidy") as made:
        handler.unlink()
    home.px0("changes", "revert", made.change[:6])
    assert handler.read_text() == "echo tidy\n"
    assert handler.stat().st_mode & 0o100
    assert home.json("changes", "list")[0]["message"] == f"Revert {made.change}: Remove tidy"


def test_a_revert_saves_what_it_overwrites(home):
    home.workflow("a", "run: one")
    first = checkpoint(home).change
    home.workflow("a", "run: two")
    second = checkpoint(home).change
    home.workflow("a", "run: three")
    with home.access() as access:
        revert = changes.revert(access, second)
        assert (home.read("workflows/a.yaml"), revert.edited_since) == ("run: one", ["workflows/a.yaml"])
        changes.revert(access, revert.id)
        with pytest.raises(RefusedError):
            changes.revert(access, first)
    assert home.read("workflows/a.yaml") == "run: three"


def test_notes_that_were_there_first_are_no_part_of_a_later_hand_edit(home):
    note = home.write("brain/会議\u3000メモ.md", "mine")
    home.px0("workflows", "add", "manual", "--name", "a", "--run", "one")
    home.workflow("a", "run: two")
    checkpoint(home)
    edit, notes, *_ = home.json("changes", "list")
    assert [file["path"] for file in notes["files"]] == [f"brain/{note.name}"]
    home.px0("changes", "revert", edit["id"])
    home.px0("changes", "revert", notes["id"], expect=5)
    assert ("one" in home.read("workflows/a.yaml"), note.exists()) == (True, True)


def test_undoing_rm_brings_back_the_override_and_does_not_fire_a_finished_workflow(home):
    home.workflow("once", "trigger: {on_start: true, once: true}\nrun: echo >> ran")
    home.workflow("paused", "trigger: {on_start: true}\nrun: echo >> ran")
    home.workflow("paused.local", "enabled: false\nenv: {TOKEN: abcdefgh123}")
    home.tick()
    for name in ("once", "paused"):
        home.px0("changes", "revert", home.json("workflows", "rm", name, "--force")["change"])
    home.tick()
    assert home.lines("ran") == [""]
    assert [row["state"] for row in home.json("workflows", "list")] == ["paused", "paused"]
    assert "abcdefgh123" in home.read("workflows/paused.local.yaml")


def test_secrets_transcripts_and_what_links_lead_to_stay_out(home):
    home.workflow("a", "run: ls\nenv: {API_TOKEN: written-in-the-file}")
    home.workflow("a.local", "env_file: handlers/login")
    for name in ("handlers/login", "handlers/x.env", "brain/ingested/talk.md", "../outside/note.md"):
        home.write(name, "hidden")
    home.write("brain/note.md", "mine")
    (home.path / "tools").symlink_to(home.root / "outside")
    recorded = checkpoint(home)
    assert recorded.paths == ["brain/note.md", "config.yaml", "tools", "workflows/a.yaml"]
    shown = home.px0("changes", "show", recorded.change).stdout
    assert "+run: ls" in shown
    assert "written-in-the-file" not in shown


def test_a_damaged_history_begins_anew(home):
    checkpoint(home)
    home.write(".state/history/refs/heads/main", "1" * 40)
    assert checkpoint(home).paths == ["config.yaml"]
    assert "set aside" in home.log()


def test_workflows_rm_is_undone_by_a_revert(home):
    home.workflow("a", "# never recorded\nrun: echo a\n")
    home.px0("workflows", "rm", "a", "--force")
    assert not home.read("workflows/a.yaml")
    home.px0("changes", "revert", home.json("changes", "list", "--workflow", "a")[0]["id"])
    assert home.read("workflows/a.yaml") == "# never recorded\nrun: echo a\n"


def test_recording_one_edit_among_many_workflows_reads_only_that_file(home, monkeypatch):
    for number in range(300):
        home.workflow(f"w{number}", f"run: echo {number}")
    monkeypatch.setattr(snapshot, "_SETTLED_AFTER", 0)
    checkpoint(home)
    read, real = [], scope.env_files_named
    monkeypatch.setattr(scope, "env_files_named", lambda store, text: read.append(text) or real(store, text))
    with recording(home.store, "Edit w7") as made:
        home.workflow("w7", "run: edited")
    assert (bool(made.change), read) == (True, [b"run: edited"])
