"""Against a stand-in launchctl. None of this has run on a Mac."""

import plistlib
import sys
from pathlib import Path

import pytest

from px0.daemon import presence
from px0.errors import UnavailableError
from px0.ops import daemon, install
from tests.support.home import until
from tests.support.services import hide_managers, stand_in


@pytest.fixture
def mac(odd, monkeypatch):
    hide_managers(odd.root / "bin")
    script = Path(__file__).with_name("launchctl.py")
    stand_in(odd.root / "bin", "launchctl", f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
    odd.env["PATH"] = f"{odd.root}/bin:/usr/bin:/bin"
    for name, value in (odd.env | {"PATH": f"{odd.root}/bin:{odd.install_path}"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr(sys, "executable", str(odd.python))
    return odd


def test_an_agent_is_installed_fires_restarts_during_a_run_stays_stopped_and_is_removed(mac):
    mac.workflow(
        "long", "trigger: {on_start: true}\nrun: echo >>began; until [ -e go ]; do sleep 0.1; done; exit 7"
    )
    with mac.access() as access:
        first = install.install(access)
        job = plistlib.loads(Path(first.place).read_bytes())
        assert first.backend == "launchd"
        assert Path(first.place) == mac.root / "user/Library/LaunchAgents" / f"{job['Label']}.plist"
        assert job["ProgramArguments"][0] == str(mac.python)
        assert job["EnvironmentVariables"]["PX0_HOME"] == str(mac.path)
        assert (job["KeepAlive"], job["AbandonProcessGroup"]) == ({"SuccessfulExit": False}, True)
        until(lambda: mac.lines("counted") and mac.lines("began"))
        assert install.install(access).pid == first.pid

        assert daemon.restart(access).pid not in (None, first.pid)
        mac.write("go", "")
        assert [run.exit_code for run in until(lambda: mac.runs("long", "failed"))] == [7]
        assert len(mac.lines("began")) == 1

    mac.px0("daemon", "stop")
    status = mac.json("daemon", "status", expect=3)
    assert (status["backend"], status["enabled"]) == ("launchd", False)
    assert mac.json("daemon", "start")["running"]

    mac.px0("daemon", "uninstall")
    assert not Path(first.place).exists()
    assert not presence.find(mac.store)
    assert [file.suffix for file in (mac.root / "user/launchd").iterdir()] == [".pid"]


def test_with_nobody_at_the_screen_install_points_to_cron(mac):
    (mac.root / "user/launchd").mkdir()
    (mac.root / "user/launchd/logged-out").touch()
    with mac.access() as access:
        with pytest.raises(UnavailableError, match="--fallback-cron"):
            install.install(access)
        assert install.install(access, fallback_cron=True, dry_run=True).backend == "cron"
