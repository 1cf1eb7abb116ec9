"""A real systemd user manager and a real cron, each in private namespaces."""

from pathlib import Path

from tests.support.home import until
from tests.support.services import copy_of_px0, stand_in

LONG = "trigger: {on_start: true}\nrun: echo >>began; until [ -e go ]; do sleep 0.1; done; exit 7"


def _with_systemd(namespace):
    namespace.start_systemd()
    unit = namespace.px0("daemon", "install", "--dry-run")["service"] + ".service"
    namespace.give_cgroup(f"app.slice/{unit}")
    return unit


def _shown(namespace, unit, name):
    return namespace.run("systemctl", "--user", "show", "--value", "-p", name, unit).decode().strip()


def _finishes_once(namespace):
    namespace.home.write("go", "")
    (run,) = until(lambda: namespace.px0("runs", "list", "--workflow", "long", "--failed"))
    return (run["status"], run["exit_code"], len(namespace.home.lines("began"))) == ("failed", 7, 1)


def test_under_systemd_it_fires_survives_restarts_and_crashes_stays_stopped_and_goes(odd, namespace):
    odd.workflow("long", LONG)
    unit = _with_systemd(namespace)
    odd.write(f"../user/.config/systemd/user/{unit}.d/quick.conf", "[Service]\nRestartSec=100ms\n")
    first = namespace.px0("daemon", "install", env={"PATH": odd.install_path})
    assert (first["backend"], str(first["pid"])) == ("systemd", _shown(namespace, unit, "MainPID"))
    assert first["last_tick"]
    assert any("enable-linger" in note for note in first["notes"])
    assert namespace.run("systemd-analyze", "--user", "verify", "--recursive-errors=no", unit) == b""
    assert (_shown(namespace, unit, "KillMode"), _shown(namespace, unit, "UnitFileState")) == (
        "process",
        "enabled",
    )
    until(lambda: odd.lines("counted") and odd.lines("began"))
    assert namespace.px0("daemon", "status", env={"XDG_RUNTIME_DIR": ""})["enabled"]
    assert namespace.px0("daemon", "install", env={"PATH": odd.install_path})["pid"] == first["pid"]

    second = namespace.px0("daemon", "restart")["pid"]
    assert first["pid"] != second == int(_shown(namespace, unit, "MainPID"))
    assert _finishes_once(namespace)

    odd.workflow("count", "handler: count")
    namespace.run("sh", "-c", f"kill -9 {second}")
    until(lambda: _shown(namespace, unit, "MainPID") not in ("0", str(second)))

    namespace.px0("daemon", "stop")
    assert (_shown(namespace, unit, "ActiveState"), _shown(namespace, unit, "UnitFileState")) == (
        "inactive",
        "disabled",
    )
    assert str(namespace.px0("daemon", "start")["pid"]) == _shown(namespace, unit, "MainPID")

    namespace.px0("daemon", "uninstall")
    assert _shown(namespace, unit, "LoadState") == "not-found"
    assert not list((odd.root / "user").rglob("*.service"))
    assert namespace.px0("daemon", "status", expect=3)["backend"] is None


def test_the_default_store_is_served_from_where_the_shell_has_it_and_backends_replace_each_other(
    odd, namespace
):
    namespace.python = copy_of_px0(odd.root / 'it\'s "$odd"')
    namespace.start_systemd()
    # The manager has neither variable.
    del odd.env["PX0_HOME"]
    odd.env |= {"XDG_CONFIG_HOME": str(odd.root / "settings"), "XDG_STATE_HOME": str(odd.root / "state")}
    (odd.root / "settings/px0").mkdir(parents=True)
    (odd.root / "settings/px0/config.yaml").write_text("update: {check: false}")
    unit = namespace.px0("daemon", "install", "--fallback-cron")["service"] + ".service"
    namespace.give_cgroup(f"app.slice/{unit}")
    by_hand = namespace.px0("daemon", "start")["pid"]

    stand_in(odd.root / "bin", "loginctl", '#!/bin/sh\n[ "$2" != enable-linger ] || touch "$0.on"\n')
    installed = namespace.px0("daemon", "install", env={"PATH": f"{odd.root}/bin:/usr/bin:/bin"})
    assert (odd.root / "bin/loginctl.on").exists()
    assert not any("linger" in note for note in installed["notes"])
    assert by_hand != installed["pid"] == int(_shown(namespace, unit, "MainPID"))
    assert (odd.root / "state/px0/state.db").exists()
    assert namespace.run("crontab", "-l") == b""

    Path(installed["place"]).unlink()
    checks = namespace.px0("doctor", "--fix", expect=None)["checks"]
    assert [check["status"] for check in checks if check["name"] == "service"][:2] == ["fixed", "ok"]

    assert namespace.px0("daemon", "install", "--fallback-cron")["pid"] is None
    assert _shown(namespace, unit, "LoadState") == "not-found"
    assert namespace.run("crontab", "-l").count(b"daemon tick") == 1


def test_under_cron_it_fires_follows_on_and_is_inert_after_uninstall(odd, namespace):
    odd.workflow("long", LONG)
    odd.workflow("next", "trigger: {after: count}\nrun: echo >>followed")
    mine = f"SHELL=/bin/sh\nTZ=Asia/Tokyo\n* * * * * echo >>'{odd.root.parent}/minutes'\n".encode()
    namespace.run("crontab", "-", input=mine)
    namespace.start_cron()
    installed = namespace.px0("daemon", "install", env={"PATH": odd.install_path})
    assert installed["backend"] == "cron"
    assert not any("no cron daemon" in note.lower() for note in installed["notes"])
    until(lambda: len(odd.lines("counted")) > 1 and odd.lines("followed"))
    assert namespace.px0("daemon", "status")["running"]
    namespace.px0("daemon", "restart")
    assert _finishes_once(namespace)

    table = namespace.run("crontab", "-l")
    namespace.px0("daemon", "uninstall")
    assert namespace.run("crontab", "-l") == table

    def let_a_minute_pass():
        minutes = odd.root.parent / "minutes"
        before = minutes.stat().st_size
        until(lambda: minutes.stat().st_size > before)
        until(lambda: b"daemon tick" not in namespace.run("ps", "-eww", "-o", "args"))
        return odd.read(".state/generation")

    assert let_a_minute_pass() == let_a_minute_pass()
    namespace.px0("daemon", "uninstall", "--edit-crontab")
    assert namespace.run("crontab", "-l") == mine


JOBS = r"""
A = two words
B="in quotes"
C=$HOME/x:~/y # all of it
D="  blanks at both ends  "
EMPTY=""
LOGNAME=nobody
* * * * * env | grep -E '^(A|B|C|D|EMPTY|PATH|SHELL|HOME|LOGNAME)=' | sort >env; pwd >>env
* * * * * cat >input%one\%two%th\\ree\x%%four
* * * * * cat >none
* * * * * printf '\%s\n' 'a\\b' 'c\d' 'e\\\%f' ~ >escapes # a remark
SHELL=/bin/bash
PATH=/bin:/usr/local/bin
* * * * * echo "$0 $PATH" {1..3} >shell
"""


def test_imported_jobs_do_just_what_they_do_under_cron(odd, namespace):
    folder = odd.root.parent / "work"
    folder.mkdir()

    def results():
        return {file.name: file.read_text() for file in folder.iterdir()}

    namespace.run("crontab", "-", input=f"HOME={folder}{JOBS}".encode())
    imported = [line["workflow"] for line in namespace.px0("import", "crontab")["lines"]]
    for workflow in imported:
        namespace.px0("workflows", "run", workflow)
    under_px0 = results()
    assert len(under_px0) == 5
    for file in folder.iterdir():
        file.unlink()
    namespace.start_cron()
    until(lambda: results() == under_px0, what=under_px0)
