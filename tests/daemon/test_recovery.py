import shutil

import pytest

from tests.support.home import Home, until

HARMS = {
    "deleted": lambda store: store.database.unlink(),
    "truncated": lambda store: store.database.write_bytes(b""),
    "garbage": lambda store: store.database.write_bytes(b"garbage " * 30_000),
    "older": lambda store: shutil.copyfile(min(store.backups.glob("*.db")), store.database),
    "folder": lambda store: store.state.rename(store.home.parent / "gone"),
}


def suffer(home, harm, is_up):
    """Yields each thing that it has to wait for."""
    home.workflow("beat", "trigger: {every: 1s}\noverlap: allow\nrun: echo $PX0_DUE_AT >> beats; sleep 1")
    home.workflow("one", "trigger: {every: 1s, once: true}\nrun: echo x >> ones")
    home.without_nightly()
    home.px0("nightly", "run", "--step", "backup")
    home.serve()
    yield lambda: home.runs("one", "success") and len(home.lines("beats")) >= 2
    with home.access() as access:
        access.db.rows("PRAGMA wal_checkpoint(FULL)")
    home.runs()
    if not is_up:
        home.px0("daemon", "stop")
    HARMS[harm](home.store)
    if not is_up:
        home.serve()
    yield lambda: "Fires carry on" in home.log()
    before = len(home.lines("beats"))
    yield lambda: len(home.lines("beats")) >= before + 2
    assert len(set(beats := home.lines("beats"))) == len(beats), harm
    assert home.lines("ones") == ["x"], harm
    assert home.log().count("Fires carry on") == 1, harm


@pytest.mark.parametrize("is_up", [False, True])
def test_a_lost_state_is_reported_once_and_no_fire_repeats(home, request, is_up):
    """A store for each harm, side by side, as most of the time goes on waiting for fires."""
    stories = {}
    for harm in [harm for harm in HARMS if is_up or harm != "folder"]:
        victim = Home(home.root / harm)
        request.addfinalizer(victim.close)
        stories[harm] = suffer(victim, harm, is_up)
    while waits := {harm: wait for harm, story in stories.items() if (wait := next(story, None))}:
        for harm, wait in waits.items():
            until(wait, what=f"{wait} after the harm {harm!r}")


@pytest.mark.parametrize(
    ("harm", "is_in_backup"), [("deleted", False), ("truncated", False), ("garbage", True)]
)
def test_a_run_in_flight_still_holds_others_back_and_is_recorded(home, harm, is_in_backup):
    home.workflow(
        "slow",
        "overlap: skip\nwhen: {lock_group: g}\nrun: touch began; until test -e go; do sleep 0.05; done",
    )
    home.workflow("rival", "when: {lock_group: g}\nrun: 'true'")
    home.tick()
    waiter = home.spawn("workflows", "run", "slow", "--quiet")
    until((home.path / "began").exists)
    if is_in_backup:
        home.px0("nightly", "run", "--step", "backup")
    with home.access() as access:
        access.db.rows("PRAGMA wal_checkpoint(FULL)")
    HARMS[harm](home.store)
    assert home.json("workflows", "run", "slow", expect=75)["reason"] == "overlap"
    assert home.json("workflows", "run", "rival", expect=75)["reason"] == "lock_group"
    assert "Fires carry on" in home.log()
    home.write("go", "")
    until(lambda: waiter.poll() is not None)
    assert [run.status for run in home.runs("slow")] == ["success", "skipped"]
    assert home.log().count("Fires carry on") == 1
