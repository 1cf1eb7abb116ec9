"""Installing under cron, with a stand-in for the crontab command."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import nullcontext

import pytest

from px0.errors import RefusedError, UnavailableError
from px0.installers.cron import Cron
from px0.installers.service import Service, service_name
from px0.ops import daemon, install
from px0.state import cursors, installation
from px0.store import Store
from tests.support.home import Home, until
from tests.support.services import stand_in

MINE = b"# caf\xe9 \r\nMAILTO=me\n\n\n  5 4 * * *\techo 100\\%  \n# no last line break"


def _minute(home, crontab):
    """Run px0's line as cron would, and return all that it printed."""
    (line,) = [line for line in crontab.read_bytes().splitlines() if b"daemon tick" in line]
    command = line.split(maxsplit=5)[5].replace(b"\\%", b"%")
    done = subprocess.run(["/bin/sh", "-c", command], env={"PATH": "/usr/bin:/bin"}, capture_output=True)
    return done.stdout + done.stderr


def test_other_lines_stay_byte_for_byte_and_are_backed_up(home, crontab):
    crontab.write_bytes(MINE)
    assert "Backed up your crontab" in home.px0("daemon", "install").stdout
    installed = crontab.read_bytes()
    assert installed.endswith(MINE)
    assert len(installed.removesuffix(MINE).splitlines()) == 3
    home.px0("daemon", "install")
    assert crontab.read_bytes() == installed
    assert [backup.read_bytes() for backup in home.store.backups.iterdir()] == [MINE]

    assert "still in your crontab, and is now inert" in home.px0("daemon", "uninstall").stdout
    assert crontab.read_bytes() == installed
    home.px0("daemon", "uninstall", "--edit-crontab")
    assert crontab.read_bytes() == MINE


def test_a_crontab_that_cannot_be_read_stops_the_install_before_anything_is_written(home, crontab):
    crontab.write_bytes(MINE)
    crontab.with_suffix(".denied").touch()
    failed = home.px0("daemon", "install", expect=6, env={"PX0_HOME": str(home.root / "new")})
    assert "Permission denied" in failed.stderr
    assert crontab.read_bytes() == MINE
    assert not (home.root / "new").exists()


@pytest.mark.parametrize(
    ("listing", "is_none"),
    [
        ("exit 1", True),
        ("cat /no/table", True),
        ("echo 'crontab: no crontab' >&2; exit 1", True),
        ("exit 2", False),
        ("echo '@daily half'; exit 1", False),
        ("echo 'You are not allowed to use this program' >&2; exit 1", False),
    ],
)
def test_having_no_crontab_is_told_from_failing_to_read_it(home, crontab, listing, is_none):
    stand_in(crontab.parent, "crontab", f"#!/bin/sh\n{listing}\n")
    with nullcontext() if is_none else pytest.raises(UnavailableError):
        assert Cron(home.store).read() is None


def test_cron_carries_on_when_the_state_is_deleted(home, crontab):
    home.px0("daemon", "install")
    shutil.rmtree(home.store.state)
    home.workflow("job", "trigger: {on_start: true}\nrun: echo $PATH >path")
    _minute(home, crontab)
    assert home.read("path").startswith(home.env["PATH"])
    assert home.json("daemon", "status")["backend"] == "cron"


def test_a_manager_that_starts_nothing_is_given_up_on(home, crontab, monkeypatch):
    monkeypatch.setattr("px0.installers.control._TO_APPEAR", 0)
    stand_in(crontab.parent, "systemctl", "#!/bin/sh\n")
    with home.access() as access, pytest.raises(UnavailableError, match=r"no tick followed.*--fallback-cron"):
        install.install(access)


def test_a_dry_run_prints_the_line_and_writes_nothing(home, crontab):
    printed = home.px0("daemon", "install", "--dry-run", env={"PX0_HOME": str(home.root / "new")}).stdout
    assert "daemon tick --wait" in printed
    assert not crontab.exists()
    assert not (home.root / "new").exists()


def test_with_no_manager_at_all_it_says_what_to_do(home):
    assert "px0 daemon serve" in home.px0("daemon", "install", expect=6, env={"PATH": str(home.root)}).stderr


def test_it_names_what_needs_a_resident_daemon(home, crontab):
    triggers = {
        "quick": "every: 5s",
        "seconds": "schedule: '*/10 * * * * *'",
        "slow": "schedule: '* * * * *'",
    }
    for name, trigger in triggers.items():
        home.workflow(name, f"trigger: {{{trigger}}}\nrun: 'true'")
    with home.access() as access:
        assert install.install(access, dry_run=True).notes[0].endswith("here these do: quick, seconds.")


def test_two_stores_get_two_blocks_and_each_removes_its_own(home, crontab):
    other = Home(home.root, "other")
    other.env["PATH"] = home.env["PATH"]
    other.without_nightly()
    home.px0("daemon", "install")
    alone = crontab.read_bytes()
    other.px0("daemon", "install")
    assert crontab.read_bytes().count(b"daemon tick") == 2
    other.px0("daemon", "uninstall", "--edit-crontab")
    assert crontab.read_bytes() == alone


def test_only_the_store_in_the_usual_place_has_the_plain_name(home):
    names = [service_name(Store(home.root / path)) for path in ("user/.config/px0", "a/px0", "b/px0")]
    assert names[0] == "px0"
    assert len(set(names)) == 3


@pytest.mark.parametrize(("old", "new"), [(b"# END", b"0 0 * * * mine\n# END"), (b"# END", b"#")])
def test_a_block_that_was_changed_by_hand_is_left_alone(home, crontab, old, new):
    with home.access() as access:
        block = install.install(access, dry_run=True).definition.encode()
        crontab.write_bytes(edited := block.replace(old, new))
        with pytest.raises(RefusedError, match="changed by hand"):
            install.uninstall(access, edit_crontab=True)
    assert crontab.read_bytes() == edited


@pytest.mark.parametrize(
    ("name", "cause"), [("a\n* * * * * b", "control character"), ("/".join(["x" * 200] * 3), "limit")]
)
def test_a_path_that_a_crontab_cannot_hold_is_refused(home, crontab, name, cause):
    assert cause in home.px0("daemon", "install", expect=5, env={"PX0_HOME": str(home.root / name)}).stderr
    assert not crontab.exists()


def test_the_recorded_path_has_only_absolute_folders_once_each(home):
    assert Service.from_here(home.store, "/a:.::bin:/b c:/a").path == "/a:/b c"


def test_a_stop_stays_stopped_and_the_line_prints_nothing(home, crontab):
    home.workflow("loud", "trigger: {on_start: true}\nrun: echo out; echo error >&2; touch ran")
    home.px0("daemon", "install")
    until(lambda: (home.path / "ran").exists())
    assert "cron runs a tick each minute" in home.px0("daemon", "status").stdout
    home.px0("daemon", "stop")
    ticks = home.read(".state/generation")
    assert _minute(home, crontab) == b""
    assert home.read(".state/generation") == ticks
    assert "stopped until `px0 daemon start`" in home.px0("daemon", "status", expect=3).stdout
    with home.access() as access:
        assert daemon.restart(access).pid is None
    assert _minute(home, crontab) == b""
    assert home.read(".state/generation") != ticks


def test_nothing_is_owed_for_the_time_uninstalled(home, crontab):
    home.workflow("clock", "trigger: {every: 1s, catchup: all}\nrun: 'true'")
    home.workflow("held", "trigger: {on_start: true}\nwhen: {lock_group: one}\nrun: 'true'")
    home.workflow("first", "trigger: {on_start: true}\nwhen: {lock_group: one}\nrun: sleep 60")
    with home.access() as access:
        install.install(access)
        install.uninstall(access)
        assert installation.read(home.store) is None
        assert [(run.status, run.reason) for run in home.runs("held")] == [("skipped", "user")]
        left = time.time()
        until(lambda: time.time() > left + 2.1)
        back = time.time()
        install.install(access)
        assert cursors.get(access.db, "clock").since >= back
    assert home.runs("clock") == []


def test_runs_get_the_umask_of_install_time(home, crontab):
    before = os.umask(0o027)
    try:
        with home.access() as access:
            install.install(access)
    finally:
        os.umask(before)
    home.workflow("make", "trigger: {on_start: true}\nrun: umask >umask")
    _minute(home, crontab)
    assert home.lines("umask") == ["0027"]


def test_install_sh_is_told_of_every_store_that_this_program_serves(home, crontab):
    crontab.write_text(f'# BEGIN px0-broken for "{home.store.config}"\n')
    home.px0("daemon", "install")
    env = {name: value for name, value in home.env.items() if name != "PX0_HOME"}
    listed = subprocess.check_output([sys.executable, "-m", "px0.installers.backends"], env=env, text=True)
    assert listed == f"{home.path}\n"
