"""A launchd agent."""

import os
import plistlib
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from px0 import clock
from px0.errors import UnavailableError
from px0.files import write_atomically
from px0.installers.service import Backend, Installer, Service, ask, tell
from px0.store import Store

_PATIENCE = 40.0
"""launchd itself gives a job 20 s to exit."""


def plist_of(label: str, service: Service) -> str:
    return plistlib.dumps(
        {
            "Label": label,
            "ProgramArguments": [*service.program, "daemon", "serve"],
            "EnvironmentVariables": service.variables | {"PATH": service.path},
            "Umask": service.umask,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            # Runs outlive the daemon, and must not be throttled as background work is.
            "AbandonProcessGroup": True,
            "ProcessType": "Interactive",
        },
        sort_keys=False,
    ).decode()


def _domain() -> str:
    return f"gui/{os.getuid()}"


def answers() -> bool:
    """The domain exists only while the user is logged in at the screen."""
    return not ask("launchctl", "print", _domain()).failure


def _keys_of(file: Path) -> Any:
    try:
        return plistlib.loads(file.read_bytes())
    except (OSError, ValueError, ExpatError):
        return {}


class Launchd(Installer):
    backend = Backend.LAUNCHD

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.label = f"local.{self.name}"
        self.target = f"{_domain()}/{self.label}"
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self.label}.plist"
        self.place = str(self.file)

    def define(self, service: Service) -> str:
        return plist_of(self.label, service)

    def read(self) -> str | None:
        return self.file.read_text("utf-8", "replace") if self.file.exists() else None

    def write(self, definition: str) -> list[str]:
        write_atomically(self.file, definition)
        return [f"Wrote {self.file}."]

    def remove(self) -> list[str]:
        self.file.unlink(missing_ok=True)
        # launchd would remember for good that the label is disabled.
        ask("launchctl", "enable", self.target)
        return [f"Removed {self.file}."]

    def _is_loaded(self) -> bool:
        return not ask("launchctl", "print", self.target).failure

    def is_enabled(self) -> bool:
        disabled = ask("launchctl", "print-disabled", _domain()).stdout.decode(errors="replace")
        return self._is_loaded() and not re.search(rf'"{re.escape(self.label)}" => (true|disabled)', disabled)

    def start(self) -> None:
        tell("launchctl", "enable", self.target)
        if self._is_loaded():
            tell("launchctl", "kickstart", self.target)
        else:
            tell("launchctl", "bootstrap", _domain(), str(self.file))

    def stop(self) -> None:
        tell("launchctl", "disable", self.target)
        # bootout returns before the job is gone, and until then a bootstrap would fail.
        answer, deadline = ask("launchctl", "bootout", self.target), time.monotonic() + _PATIENCE
        while self._is_loaded():
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"launchd does not unload {self.target}: {answer.failure or 'it hangs'}"
                )
            clock.pause(0.1)

    def has_process(self) -> bool:
        return b"pid = " in ask("launchctl", "print", self.target).stdout

    def runs(self, program: list[str]) -> bool:
        return bool(_keys_of(self.file).get("ProgramArguments", [])[: len(program)] == program)

    def stores(self) -> Iterator[str]:
        for file in sorted(self.file.parent.glob("local.px0*.plist")):
            if home := _keys_of(file).get("EnvironmentVariables", {}).get("PX0_HOME"):
                yield home
