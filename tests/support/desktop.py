"""A private desktop: an X server, a session bus and dunst, which prints what it is sent."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.home import until

# With no service folders, so that the bus can start nothing of the machine's.
_BUS_CONFIG = """<busconfig><type>session</type><listen>unix:path={}/bus</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


class Desktop:
    def __init__(self, folder: Path, stack: ExitStack):
        self.folder, self._stack = folder, stack
        self.address = f"unix:path={folder}/bus"
        self._env = {"PATH": os.defpath, "HOME": str(folder), "DBUS_SESSION_BUS_ADDRESS": self.address}
        (folder / "bus.conf").write_text(_BUS_CONFIG.format(folder))
        self._start("dbus-daemon", "--nofork", f"--config-file={folder}/bus.conf")
        until((folder / "bus").exists)

    def _start(self, *argv):
        with open(self.folder / f"{argv[0]}.out", "wb") as out:
            process = subprocess.Popen(argv, env=self._env, stdout=out, stderr=subprocess.DEVNULL)
        self._stack.callback(process.wait)
        self._stack.callback(process.terminate)
        return process

    def start_dunst(self):
        self._start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "640x480x24")
        self._env["DISPLAY"] = ":" + until(lambda: (self.folder / "Xvfb.out").read_text().strip())
        self.dunst = self._start("dunst", "-print")
        ask = ["dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", "/"]
        ask += ["org.freedesktop.DBus.GetNameOwner", "string:org.freedesktop.Notifications"]
        until(lambda: subprocess.run(ask, env=self._env, capture_output=True).returncode == 0)

    @property
    def shown(self):
        """The summary, body and urgency of each notification."""
        pattern = r"summary: '(.*?)'\n\tbody: '(.*?)'\n\t.*?urgency: (\w+)"
        return re.findall(pattern, (self.folder / "dunst.out").read_text(), re.DOTALL)


@contextmanager
def desktop_session():
    if missing := [name for name in ("dunst", "Xvfb", "dbus-daemon", "dbus-send") if not shutil.which(name)]:
        (pytest.fail if _IN_CI else pytest.skip)(f"needs {', '.join(missing)}")
    # Not under tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        yield Desktop(Path(folder), stack)


_IN_CI = os.environ.get("CI") == "true" and os.uname().sysname == "Linux"
