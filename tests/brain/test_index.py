import os
import sqlite3
import stat
from contextlib import closing, suppress

import pytest

from px0.brain import index, indexfile, vault
from px0.config import Config
from px0.errors import NotFoundError
from tests.bench.notes import write_notes
from tests.support.home import until


def test_a_store_with_no_brain_has_an_empty_one_until_a_note_is_written(brain, home):
    assert brain.search("owl") == []
    assert index.reindex(home.store, Config()) == "0 notes: no changes"
    home.write("brain/a.md", "owl")
    assert brain.paths("owl") == ["a.md"]


def test_only_what_changed_is_indexed_again(brain, home):
    for name in "abcd":
        home.write(f"brain/{name}.md", f"old café 备份 {name}")
    assert brain.reindex().detail == "4 notes: 4 added"
    home.write("brain/a.md", "new")
    (home.path / "brain/b.md").unlink()
    (home.path / "brain/c.md").touch()
    home.write("brain/sub/e.txt", "new")
    assert brain.reindex().detail == "4 notes: 1 added, 1 changed, 1 removed"
    assert brain.reindex().detail == "4 notes: no changes"
    assert sorted(brain.paths("cafe")) == sorted(brain.paths("备份")) == ["c.md", "d.md"]
    assert sorted(brain.paths("new")) == ["a.md", "sub/e.txt"]


def test_a_search_sees_new_notes_and_never_shows_text_that_is_gone(brain, home, monkeypatch):
    monkeypatch.setattr(index, "WATCHED_NOTES", 0)
    note = home.write("brain/deep/a.md", "owl")
    until(lambda: vault.stamp(str(note)) != vault.UNSETTLED)
    assert brain.paths("owl") == ["deep/a.md"]
    before = note.stat()
    note.write_text("cat")
    os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert brain.paths("owl") == []
    home.write("brain/deep/b.md", "owl")
    assert brain.paths("owl") == ["deep/b.md"]


def test_a_vault_is_only_read_and_its_oddities_are_passed_over(brain, home):
    folder, outside = home.root / "my vault", home.root / "outside"
    for path in (
        folder / ".obsidian/a.md",
        folder / "sub/good.md",
        outside / "linked.md",
        home.root / "up.md",
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("owl")
    (home.root / "id_key").write_text("owl")
    (folder / "binary.md").write_bytes(b"owl\0")
    (folder / "huge.md").write_bytes(b"owl " * (vault.LARGEST_NOTE // 4 + 1))
    (folder / "windows.md").write_bytes(b"\xef\xbb\xbf---\r\ntitle: T\r\nhidden: bat\r\n---\r\nowl \xff")
    (folder / "picture.png").write_text("owl")
    os.mkfifo(folder / "pipe.md")
    links = {
        "loop": ".",
        "up": "..",
        "alias": "sub",
        "self.md": "self.md",
        "gone.md": "x",
        "key.md": "../id_key",
    }
    for name, target in (links | {"shared": outside}).items():
        (folder / name).symlink_to(target)
    (outside / "again").symlink_to(outside)
    home.config(f"brain: {{path: {folder}}}")
    before = sorted(os.listdir(folder)), folder.stat().st_mtime_ns
    assert brain.reindex().skipped == ["binary.md", "huge.md"]
    assert sorted(brain.paths("owl")) == ["shared/linked.md", "sub/good.md", "windows.md"]
    assert brain.paths("bat") == []
    assert (sorted(os.listdir(folder)), folder.stat().st_mtime_ns) == before
    assert stat.S_IMODE(indexfile.path_of(home.store).stat().st_mode) == 0o600


def test_a_file_name_that_is_not_utf8_is_still_indexed(brain, home):
    try:
        home.write("brain/caf\udce9.md", "owl")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert brain.paths("owl") == ["caf\ufffd.md"]


def test_a_new_brain_path_starts_a_new_index(brain, home):
    home.write("brain/a.md", "owl")
    home.write("other/b.md", "owl")
    assert brain.paths("owl") == ["a.md"]
    home.config("brain: {path: other}")
    assert brain.paths("owl") == ["b.md"]


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unmounted_vault_is_an_error_and_costs_no_index(brain, home, leaves_mount_point):
    folder = home.write("vault/a.md", "owl").parent
    text = home.write("a.txt", "text")
    home.config("brain: {path: vault}")
    brain.reindex()
    folder.rename(home.path / "away")
    if leaves_mount_point:
        folder.mkdir()
    for attempt in (brain.reindex, lambda: brain.search("owl"), lambda: brain.add(str(text))):
        with pytest.raises(NotFoundError, match="mount"):
            attempt()
    (home.path / "away").rename(folder)
    assert brain.reindex().detail == "1 note: no changes"
    (folder / "a.md").unlink()
    assert brain.reindex().detail == "0 notes: 1 removed"


def _run_sql(path, sql):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(sql)


def _rot(path):
    """As a disk does it: the file's size and time stay."""
    before = path.stat()
    path.write_bytes(path.read_bytes()[:20480].ljust(before.st_size, b"\xff"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "overwritten": lambda path: path.write_bytes(b"rubbish" * 9000),
    "rotted": _rot,
    "table dropped": lambda path: _run_sql(path, "DROP TABLE passages"),
    "words garbled": lambda path: _run_sql(path, "UPDATE words_data SET block = x'ffff' WHERE id > 9"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_rebuilds_itself(brain, home, damage):
    write_notes(home.path / "brain", 10)
    note = home.write("brain/a.md", "quokka")
    until(lambda: vault.stamp(str(note)) != vault.UNSETTLED)
    brain.reindex()
    until(lambda: vault.stamp(str(indexfile.path_of(home.store))) != vault.UNSETTLED)
    DAMAGE[damage](indexfile.path_of(home.store))
    assert index.reindex(home.store, Config()).startswith("11 notes: 11 added")
    until(lambda: vault.stamp(str(indexfile.path_of(home.store))) != vault.UNSETTLED)
    DAMAGE[damage](indexfile.path_of(home.store))
    assert brain.paths("quokka") == ["a.md"]


def test_a_search_finishes_a_build_that_was_killed(brain, home):
    for number in range(2500):
        home.write(f"brain/{number}.md", f"# Heading\n\nnote{number} " + "some filler words " * 200)

    def committed():
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            return db.execute("SELECT count(*) FROM notes").fetchone()[0]

    path = indexfile.path_of(home.store)
    with home.spawn("brain", "reindex") as build:
        until(committed)
        build.kill()
    assert brain.paths("note2499") == ["2499.md"]
    assert brain.reindex().detail == "2,500 notes: no changes"
