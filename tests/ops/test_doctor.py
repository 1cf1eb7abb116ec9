import sys

import pytest

from px0.ops import daemon, install
from px0.ops.doctor import diagnose
from px0.state import installation
from tests.support.services import cron_only, stand_in


@pytest.fixture(autouse=True)
def crontab(home, monkeypatch):
    monkeypatch.setattr("px0.installers.cron.is_running", lambda: True)
    home.config("notify: {on_failure: none, run: 'true'}")
    return cron_only(home, monkeypatch)


@pytest.fixture
def installed(home, crontab):
    with home.access() as access:
        install.install(access)


def _faults(home, name=None, *, fix=False):
    with home.access() as access:
        checks = diagnose(access, fix=fix).checks
    return [check for check in checks if check.status != "ok" and name in (None, check.name)]


def _is_mended(home, name, words):
    (fault,) = _faults(home, name)
    assert words in fault.message
    assert fault.fixable
    assert fault.remedy
    return [check.status for check in _faults(home, name, fix=True)] == ["fixed"] and not _faults(home, name)


def test_a_sound_install_has_no_faults(home, installed):
    home.workflow("fine", "run: cd /tmp && ls | wc -l; px0 summary done")
    assert _faults(home) == []


def test_with_no_service_it_fails_and_the_fix_installs_nothing_unasked(home, crontab):
    assert "px0 daemon install" in home.px0("doctor", "--fix", expect=1).stdout
    assert not crontab.exists()


def test_a_service_that_is_gone_is_put_back_with_its_path(home, installed, crontab, monkeypatch):
    crontab.write_text("")
    monkeypatch.setenv("PATH", home.env["PATH"] + ":/elsewhere")
    assert _is_mended(home, "service", "is gone")
    assert installation.read(home.store)["path"] == home.env["PATH"]


def test_a_service_that_runs_another_copy_is_pointed_at_this_one(home, installed, crontab):
    crontab.write_text(crontab.read_text().replace(sys.executable, "/old" + sys.executable))
    assert _is_mended(home, "service", "another copy")


def test_a_stopped_service_is_started(home, installed):
    with home.access() as access:
        daemon.stop(access)
    assert _is_mended(home, "service", "is stopped")


def test_ticks_that_have_stopped_coming_are_noticed(home, installed):
    with home.access() as access:
        tick = access.db.get("tick")
        tick["moment"][:3] = [reading - 3600 for reading in tick["moment"][:3]]
        access.db.put("tick", tick)
    assert "the last tick was 1h" in _faults(home, "ticks")[0].message


def test_a_crontab_that_cannot_be_read_fails_one_check_and_the_rest_go_on(home, installed, crontab):
    crontab.with_suffix(".denied").touch()
    assert [(fault.name, "Permission denied" in fault.message) for fault in _faults(home)] == [
        ("service", True)
    ]


def test_an_interpreter_that_only_this_shell_has_is_added_to_the_services_path(home, installed, monkeypatch):
    stand_in(home.root / "later", "rare-sh", '#!/bin/sh\nexec /bin/sh "$@"\n')
    home.write("handlers/job", "#!/usr/bin/env rare-sh\ntrue\n", 0o755)
    home.workflow("job", "handler: job")
    monkeypatch.setenv("PATH", f"{home.env['PATH']}:{home.root}/later")
    assert _is_mended(home, "programs", '"rare-sh" is not on the PATH that runs get')
    home.px0("workflows", "run", "job")


def test_missing_programs_are_named_wherever_a_workflow_has_them(home, installed):
    home.workflow("a", "heartbeat: [{name: x, run: 'true && no-one'}]\nwhen: {check: [no-two]}")
    home.workflow("b", "run: ls\nenv: {PATH: /nowhere}")
    home.workflow("c", "prompt: hi\nagent: mine")
    home.write("agents/mine.yaml", "command: [no-agent]")
    home.workflow("optional", "run: no-three\nwhen: {requires: {commands: no-three}}")
    home.workflow("elsewhere", "run: no-four\nwhen: {hosts: another-machine}")
    named = [fault.message.split(" is not")[0] for fault in _faults(home, "programs")]
    assert named == ['a: "no-two"', 'a: "no-one"', 'b: "ls"', 'c: "no-agent"']


@pytest.mark.parametrize(
    ("name", "mode", "words"),
    [
        (".state", 0o755, "records"),
        ("workflows", 0o777, "any user can change"),
        (".env", 0o644, "secrets"),
        ("login", 0o644, "secrets"),
    ],
)
def test_loose_permissions_are_tightened(home, name, mode, words):
    home.path.chmod(0o755)
    home.write(".env", "A=1", 0o600)
    home.write("login", "A=1", 0o600)
    home.workflow("a", "run: x\nenv_file: login")
    (home.path / name).chmod(mode)
    assert _is_mended(home, "permissions", words)


def test_a_damaged_state_is_set_aside(home):
    with home.access() as access:
        page = access.db.value("SELECT rootpage FROM sqlite_master WHERE name = 'versions'")
        size = access.db.value("PRAGMA page_size")
    with open(home.store.database, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "is damaged" in _faults(home, "state")[0].message
    assert [check.status for check in _faults(home, "state", fix=True)] == ["fixed", "warning"]
    assert list(home.store.state.glob("state.db.damaged-*"))
    assert _is_mended(home, "state", "set aside")


def test_broken_files_and_alerts_that_reach_nobody_are_faults(home, installed):
    home.config("")
    home.workflow("typo", "rnu: x")
    assert [(fault.name, fault.status) for fault in _faults(home)] == [
        ("workflows", "failed"),
        ("alerts", "failed"),
    ]


def test_what_validation_warns_of_is_a_warning(home):
    home.workflow("a", "run: 'true'\nenv_file: missing")
    assert [(fault.status, "a.yaml" in fault.message) for fault in _faults(home, "workflows")] == [
        ("warning", True)
    ]


def test_uninstalling_names_the_jobs_that_cron_no_longer_has(home, installed):
    home.workflow("backup", "# Imported from cron as job 0123456789ab.\nrun: x")
    with home.access() as access:
        assert "run nowhere: backup" in install.uninstall(access).notes[-1]
