"""Each folder here is a store whose state a release wrote. They never change, and every later px0 opens them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from px0.state import schema

FORMATS = sorted(Path(__file__).parent.glob("format-*"))


def test_the_current_format_has_a_fixture_with_its_very_tables(home):
    def tables(path, options=""):
        with closing(sqlite3.connect(f"{path.as_uri()}{options}", uri=True)) as db:
            return db.execute("SELECT sql FROM sqlite_master ORDER BY name").fetchall()

    fixture = Path(__file__).with_name(f"format-{schema.VERSION}") / "state.db"
    assert tables(fixture, "?immutable=1") == tables(home.store.database)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_released_state_opens_whole(home, folder):
    shutil.rmtree(home.store.state)
    shutil.copytree(folder, home.path, dirs_exist_ok=True)
    home.store.state.mkdir()
    (home.path / "state.db").rename(home.store.database)

    assert sorted((run["workflow"], run["status"], run["summary"]) for run in home.json("runs", "list")) == [
        ("counter", "success", "Counted to 1"),
        ("counter", "success", "Counted to 2"),
        ("feed", "failed", None),
        ("once", "success", None),
    ]
    assert home.px0("workflows", "run", "counter").stdout == "3\n"
    home.write("mended", "")
    home.write("feed", "first\nsecond\nthird\n")
    home.without_nightly()
    home.tick()
    assert json.loads(home.read("items.json")) == ["second", "third"]
    assert len(home.runs("once")) == 1
    assert "state" not in [problem["kind"] for problem in home.json("status")["problems"]]


def test_a_state_from_a_newer_px0_is_refused_and_left_alone(home):
    with closing(sqlite3.connect(home.store.database)) as db:
        db.execute(f"PRAGMA user_version = {schema.VERSION + 1}")
    before = home.store.database.read_bytes()
    assert "newer px0" in home.px0("daemon", "tick", expect=5).stderr
    assert home.store.database.read_bytes() == before
