"""Service managers for tests: real ones in private namespaces, and stand-ins on the PATH."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import psutil
import pytest

from tests.support.home import until
from tests.support.programs import need

REPOSITORY = Path(__file__).parents[2]
_IN_CI = bool(os.environ.get("CI"))

_CRONTAB = """#!/bin/sh
table=$0.table
[ ! -e "$0.denied" ] || { echo "crontabs/you: Permission denied" >&2; exit 1; }
case $1 in
    -l) [ -e "$table" ] || { echo "no crontab for you" >&2; exit 1; }; cat "$table" ;;
    -) [ ! -e "$0.full" ] || { echo "No space left on device" >&2; exit 1; }; cat >"$table" ;;
    *) exit 2 ;;
esac
"""


def stand_in(folder: Path, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(script)
    (folder / name).chmod(0o755)
    return folder / name


def hide_managers(folder: Path):
    """Programs to put first on the PATH, so that the machine's own are out of reach. Returns the crontab's file."""
    for name in ("systemctl", "loginctl", "launchctl"):
        stand_in(folder, name, "#!/bin/sh\necho 'Failed to connect' >&2; exit 1\n")
    return stand_in(folder, "crontab", _CRONTAB).with_suffix(".table")


def cron_only(home, monkeypatch):
    """Leave a home with a stand-in `crontab` and no other manager. Returns the crontab's file."""
    home.env["PATH"] = f"{home.root}/bin:/usr/bin:/bin"
    monkeypatch.setenv("PATH", home.env["PATH"])
    return hide_managers(home.root / "bin")


def copy_of_px0(folder: Path):
    """An environment of its own that runs this checkout. Returns its python."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    (packages / "shared.pth").write_text(f"{REPOSITORY}\n{sysconfig.get_path('purelib')}\n")
    return folder / "bin" / "python"


class Namespace:
    """A private /run, cron spool and set of processes, all of which end with it."""

    _SETUP = """
        set -e
        for folder in /run /dev/shm /sys/fs/cgroup /etc/cron.d /var/spool/cron; do mount -t tmpfs tmpfs $folder; done
        mount --bind /dev/null /etc/crontab
        mkdir -m 1730 /var/spool/cron/crontabs
        echo ready
        while :; do sleep 600; done
    """

    def __init__(self, home):
        need("unshare", "nsenter", "ps", "cron", "crontab", root=True)
        self.home, self.python, self._started = home, sys.executable, []
        self._unshare = subprocess.Popen(
            ["unshare", "-m", "-p", "-C", "-f", "--mount-proc", "--kill-child", "bash", "-c", self._SETUP],
            stdout=subprocess.PIPE,
        )
        if self._unshare.stdout.readline() != b"ready\n":
            self.close()
            (pytest.fail if _IN_CI else pytest.skip)("needs the privilege to make namespaces")
        self._enter = [
            "nsenter",
            "-m",
            "-p",
            "-C",
            "-t",
            str(psutil.Process(self._unshare.pid).children()[0].pid),
        ]

    def run(self, *argv, expect=0, input=b"", env=None):
        done = subprocess.run(
            [*self._enter, *map(str, argv)], env=self.home.env | (env or {}), input=input, capture_output=True
        )
        assert expect in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done.stdout

    def spawn(self, *argv, env=None):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._started.append(
            subprocess.Popen([*self._enter, *argv], env=self.home.env | (env or {}), **quiet)
        )

    def px0(self, *arguments, **options):
        return json.loads(self.run(self.python, "-m", "px0", *arguments, "--json", **options))

    def start_systemd(self):
        need("systemctl", "systemd-analyze")
        self.home.env["XDG_RUNTIME_DIR"] = "/run/user/0"
        self.run("mkdir", "-p", "-m", "700", "/run/systemd/system", "/run/user/0")
        self.give_cgroup("init.scope")
        self.spawn("/usr/lib/systemd/systemd", "--user")
        until(lambda: self.run("systemctl", "--user", "show", "-p", "Version", expect=None))

    def give_cgroup(self, path):
        self.run("sh", "-c", 'mkdir -p "$0" && touch "$0/cgroup.procs"', f"/sys/fs/cgroup/systemd/{path}")

    def start_cron(self):
        """Its minute lasts three seconds; the jobs that it starts have the real clock."""
        need("faketime")
        self.spawn("faketime", "-f", "+0 x20", "/usr/sbin/cron", "-f")
        until(lambda: self.run("ps", "-C", "cron", "-o", "pid=", expect=None))

    def close(self):
        self._unshare.kill()
        for process in (self._unshare, *self._started):
            process.communicate()
