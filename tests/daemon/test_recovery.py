import shutil

import pytest

from tests.support.home import until

HARMS = {
    "deleted": lambda store: store.database.unlink(),
    "truncated": lambda store: store.database.write_bytes(b""),
    "garbage": lambda store: store.database.write_bytes(b"garbage " * 30_000),
    "older": lambda store: shutil.copyfile(min(store.backups.glob("*.db")), store.database),
    "folder": lambda store: store.state.rename(store.home.parent / "gone"),
}


@pytest.mark.parametrize(
    ("harm", "is_up"),
    [(harm, False) for harm in HARMS if harm != "folder"] + [(harm, True) for harm in HARMS],
)
def test_a_lost_state_is_reported_once_and_no_fire_repeats(home, harm, is_up):
    home.workflow("beat", "trigger: {every: 1s}\noverlap: allow\nrun: echo $PX0_DUE_AT >> beats; sleep 1")
    home.workflow("one", "trigger: {every: 1s, once: true}\nrun: echo x >> ones")
    home.px0("nightly", "run", "--step", "backup")
    home.serve()
    until(lambda: home.runs("one", "success") and len(home.lines("beats")) >= 2)
    with home.access() as access:
        access.db.rows("PRAGMA wal_checkpoint(FULL)")
    home.runs()
    if not is_up:
        home.px0("daemon", "stop")
    HARMS[harm](home.store)
    if not is_up:
        home.serve()
    until(lambda: "Fires carry on" in home.log())
    before = len(home.lines("beats"))
    until(lambda: len(home.lines("beats")) >= before + 2)
    assert len(set(beats := home.lines("beats"))) == len(beats)
    assert home.lines("ones") == ["x"]
    assert home.log().count("Fires carry on") == 1
