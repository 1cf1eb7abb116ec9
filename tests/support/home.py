"""A throwaway store, driven through the real `px0` command."""

import json
import os
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil

from px0.ops.access import opened
from px0.store import Store

PX0 = str(Path(sys.executable).with_name("px0"))


def until(condition, timeout=60, what=None):
    """Poll until `condition()` is truthy, and return that value."""
    deadline, nap = time.monotonic() + timeout, 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(nap := min(nap * 1.5, 0.25))
    return value


class Home:
    def __init__(self, root: Path, name="store"):
        self.root, self.path = root, root / name
        self.store = Store(self.path)
        self.store.workflows.mkdir(parents=True)
        (root / "user").mkdir(exist_ok=True)
        # Built from nothing, so that no test can reach the machine's own agents, desktop or tokens.
        self.env = {
            "PX0_HOME": str(self.path),
            "HOME": str(root / "user"),
            "PATH": "/usr/bin:/bin",
            "TZ": "UTC",
            "LANG": "C.UTF-8",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={root}/no-bus",
        }
        self.config("")

    def write(self, name, text, mode=None):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        if mode:
            path.chmod(mode)
        return path

    def workflow(self, workflow_id, text):
        return self.write(f"workflows/{workflow_id}.yaml", text)

    def config(self, text):
        return self.write("config.yaml", "update: {check: false}\n" + textwrap.dedent(text))

    def read(self, name):
        path = self.path / name
        return path.read_text() if path.exists() else ""

    def lines(self, name):
        return self.read(name).splitlines()

    def px0(self, *arguments, expect=0, input="", env=None):
        """Run the command; `expect=None` accepts any exit code."""
        done = subprocess.run(
            [PX0, *map(str, arguments)],
            env=self.env | (env or {}),
            cwd=self.root,
            input=input,
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert "Traceback (most recent" not in done.stderr, done.stderr
        assert expect is None or done.returncode == expect, f"{done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self.px0(*arguments, "--json", **options).stdout)

    def spawn(self, *arguments, **options):
        return subprocess.Popen([PX0, *map(str, arguments)], env=self.env, cwd=self.root, **options)

    def access(self):
        """`with home.access() as access:` calls operations in this process, which is much faster."""
        return opened(self.store)

    def runs(self, workflow=None, status=None):
        """Oldest first, read in this process."""
        from px0.ops.runs import list_runs

        with self.access() as access:
            rows = list_runs(access, limit=100_000)
        return [r for r in reversed(rows) if workflow in (None, r.workflow) and status in (None, r.status)]

    def without_nightly(self):
        """Spare a test the housekeeping that a store's first tick starts."""
        from datetime import UTC, datetime

        with self.access() as access:
            access.db.put("nightly_day", datetime.now(UTC).toordinal() + 1)

    def tick(self):
        return self.px0("daemon", "tick", "--wait")

    def serve(self):
        """Start a daemon and return its pid."""
        return self.json("daemon", "start")["pid"]

    def log(self):
        return self.read(".state/logs/daemon.log")

    def processes(self):
        """All that were started on this store."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ours = (
                    process.environ().get("PX0_HOME") == str(self.path) or str(self.path) in process.cmdline()
                )
                if is_ours and process.pid != os.getpid() and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def close(self):
        while processes := self.processes():
            for process in processes:
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(0.01)
