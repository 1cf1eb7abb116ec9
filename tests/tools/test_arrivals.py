import os
import threading
import time

import pytest

from px0.state import items
from px0.tools.globs import Glob
from tests.support.home import until

INBOX = "{files: {paths: [inbox/*.pdf], settle: 0s}}"


@pytest.fixture
def inbox(home, watched):
    """A watched folder with its baseline, which holds old.pdf."""
    watched.define(INBOX)
    folder = home.write("inbox/old.pdf", "old").parent
    assert watched.poll() == []
    return folder


def test_a_file_that_arrives_in_ten_chunks_makes_one_run_that_sees_them_all(home, watched):
    home.workflow("w", "trigger: {files: {paths: inbox/*, settle: 1s}}\nrun: cat inbox/big >> got")
    (home.path / "inbox").mkdir()
    watched.poll()

    def download():
        with open(home.path / "inbox/big", "wb", buffering=0) as file:
            for chunk in range(10):
                file.write(b"%d" % chunk)
                time.sleep(0.2)

    writer = threading.Thread(target=download)
    writer.start()
    until((home.path / "inbox/big").exists)
    home.tick()
    writer.join()
    assert home.read("got") == "0123456789"
    assert [(run.trigger, run.status) for run in home.runs()] == [("files", "success")]


def test_new_and_changed_files_count_but_not_a_new_mode_or_another_name(home, watched, inbox):
    (inbox / "old.pdf").chmod(0o400)
    for name in ("other.txt", ".hidden.pdf", "deeper/a.pdf"):
        home.write(f"inbox/{name}", "x")
    assert watched.poll() == []
    (inbox / "old.pdf").chmod(0o600)
    names = ["old.pdf", 'ü "50%"\n.pdf', os.fsdecode(b"\xff.pdf")]
    for name in names:
        (inbox / name).write_text("newer")
    assert sorted(watched.poll()) == sorted(str(inbox / name) for name in names)


def test_a_file_that_changes_while_it_waits_is_queued_once_and_one_that_went_not_at_all(watched, inbox):
    for name in ("a.pdf", "b.pdf"):
        (inbox / name).write_text("1")
    watched.poll()
    (inbox / "a.pdf").write_text("22")
    (inbox / "b.pdf").unlink()
    assert watched.poll() == [str(inbox / "a.pdf")]


def test_a_file_that_changes_during_a_run_that_then_fails_is_queued_once(home, watched, inbox):
    (inbox / "a.pdf").write_text("1")
    watched.poll()
    with home.access() as access:
        items.bind(access.db, "w", "a-run")
        (inbox / "a.pdf").write_text("22")
        assert watched.poll() == [str(inbox / "a.pdf")]
        items.release(access.db, "w", "a-run")
    assert watched.poll() == [str(inbox / "a.pdf")]


def test_files_of_a_failed_run_join_the_run_of_the_next_change(home, watched, inbox):
    watched.define(INBOX, "on_failure: {notify: none}")
    stopper = home.write("fail", "")
    (inbox / "a.pdf").touch()
    home.tick()
    stopper.unlink()
    watched.poll()
    assert not watched.column("ready")
    (inbox / "b.pdf").touch()
    home.tick()
    assert [run.status for run in home.runs()] == ["failed", "success"]
    assert watched.batches == [[str(inbox / "a.pdf"), str(inbox / "b.pdf")]]


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_a_folder_that_goes_and_comes_back_resets_nothing(home, watched, inbox, leaves_mount_point):
    away = inbox.rename(home.path / "away")
    if leaves_mount_point:
        inbox.mkdir()
    assert watched.poll() == []
    assert ("cannot read the folder" in (watched.column("error") or "")) != leaves_mount_point
    (away / "new.pdf").touch()
    away.rename(inbox)
    assert watched.poll() == [str(inbox / "new.pdf")]
    assert watched.column("failures") == 0


def test_a_file_that_is_put_back_is_new(home, watched, inbox):
    away = (inbox / "old.pdf").rename(home.path / "old.pdf")
    watched.poll()
    away.rename(inbox / "old.pdf")
    assert watched.poll() == [str(inbox / "old.pdf")]


def test_in_a_folder_that_was_missing_at_first_only_newer_files_are_new(home, watched):
    disk = home.write("disk/old.pdf", "").parent
    until(lambda: time.time() > (disk / "old.pdf").stat().st_ctime + 0.1)
    watched.define(INBOX)
    watched.poll()
    (disk / "new.pdf").touch()
    inbox = disk.rename(home.path / "inbox")
    assert watched.poll() == [str(inbox / "new.pdf")]


def test_a_long_settle_is_left_to_a_later_poll(watched, inbox):
    watched.define(INBOX.replace("0s", "1h"))
    (inbox / "a.pdf").touch()
    assert watched.poll() == []
    watched.define(INBOX)
    assert watched.poll() == [str(inbox / "a.pdf")]


def test_the_daemon_hears_of_a_file_between_rescans_even_in_a_folder_made_later(home, watched):
    home.config("daemon: {tick: 1h}")
    watched.define("{files: {paths: [inbox/**/*.pdf], settle: 0s}}")
    home.serve()
    until(lambda: watched.column("polled_at"))
    first = home.write("inbox/a/first.pdf", "1")
    until(lambda: home.runs(status="success"))
    second = home.write("inbox/a/b/second.pdf", "2")
    until(lambda: len(home.runs(status="success")) == 2)
    assert watched.batches == [[str(first)], [str(second)]]
    home.px0("daemon", "stop")
    until(lambda: not home.processes())


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("*.txt", {"a.txt"}),
        ("a.txt", {"a.txt"}),
        ("d", {"d/b.txt"}),
        ("*/*.txt", {"d/b.txt"}),
        ("**/*.txt", {"a.txt", "d/b.txt", "d/e/c.txt"}),
        ("d/**", {"d/b.txt", "d/e/c.txt"}),
        (".*", {".h.txt"}),
        ("*/state/*", set()),
        ("~/d/e/?.txt", {"d/e/c.txt"}),
    ],
)
def test_globs_match_like_a_shell_but_never_in_the_state(tmp_path, monkeypatch, text, found):
    base = tmp_path / "50% [off]"
    monkeypatch.setenv("HOME", str(base))
    for name in ("a.txt", ".h.txt", "d/b.txt", "d/e/c.txt", "d/state/x.txt", ".git/y.txt"):
        (base / name).parent.mkdir(parents=True, exist_ok=True)
        (base / name).touch()
    (base / "d/e/loop").symlink_to(base)
    assert {os.path.relpath(path, base) for path, _ in Glob.read(text, base).files(base / "d/state")} == found
