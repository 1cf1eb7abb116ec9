"""What a service manager is asked to run, and what px0 asks of every service manager."""

import hashlib
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import ClassVar, NamedTuple

from px0.errors import Px0Error, RefusedError, UnavailableError
from px0.process import Captured, capture
from px0.store import Store

LOCATORS = ("XDG_CONFIG_HOME", "XDG_STATE_HOME")
"""With HOME and PX0_HOME, the variables that decide where a store's state is."""


class Backend(StrEnum):
    LAUNCHD = "launchd"
    SYSTEMD = "systemd"
    CRON = "cron"


def this_program() -> list[str]:
    # Not the px0 script, whose first line cannot name an interpreter under every folder name.
    return [sys.executable, "-E", "-P", "-m", "px0"]


def service_name(store: Store) -> str:
    """`px0` for a store in the usual place; each other store has a name of its own."""
    home = store.home.resolve()
    if home in [
        (Path.home() / usual / "px0").resolve() for usual in (".config", "Library/Application Support")
    ]:
        return "px0"
    words = re.findall("[a-z0-9]+", home.name.lower()[:24])
    return "-".join(["px0", *words, hashlib.sha256(bytes(home)).hexdigest()[:8]])


class Service(NamedTuple):
    program: list[str]
    variables: dict[str, str]
    """Those that lead to the store. TZ is not among them: the service follows the machine's zone."""
    path: str
    umask: int

    @classmethod
    def from_here(cls, store: Store, path: str) -> "Service":
        """This program on this store, as the calling shell finds them."""
        variables = {"HOME": str(Path.home()), "PX0_HOME": str(store.home)}
        variables |= {name: os.environ[name] for name in LOCATORS if os.environ.get(name)}
        for text in (sys.executable, *variables.values()):
            if not _is_one_line(text):
                raise RefusedError(
                    f"a service cannot name {text!r}, which has a control character or is not UTF-8; rename it"
                )
        # A relative folder would mean another one in each workflow's working folder.
        folders = [folder for folder in path.split(":") if os.path.isabs(folder) and _is_one_line(folder)]
        umask = os.umask(0o077)
        os.umask(umask)
        return cls(this_program(), variables, ":".join(dict.fromkeys(folders)) or os.defpath, umask)


def _is_one_line(text: str) -> bool:
    return not re.search("[\x00-\x1f\x7f\ud800-\udfff]", text)


class Installer(ABC):
    """One store's service under one manager. Stopping it never ends a run."""

    backend: ClassVar[Backend]
    place: str
    """Where the definition is kept, for messages."""

    def __init__(self, store: Store) -> None:
        self.store, self.name = store, service_name(store)

    @abstractmethod
    def define(self, service: Service) -> str:
        """The text that the manager is given."""

    @abstractmethod
    def read(self) -> str | None:
        """The definition that is installed."""

    @abstractmethod
    def write(self, definition: str) -> list[str]:
        """Returns sentences on what it did."""

    @abstractmethod
    def remove(self) -> list[str]:
        """For a service that is stopped. Returns sentences on what it did."""

    @abstractmethod
    def is_enabled(self) -> bool:
        """Whether the manager will run it, now and after a reboot."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None:
        """Until `start`, across reboots too."""

    def has_process(self) -> bool:
        """Whether the manager says that the daemon's process exists, ready or not."""
        return False

    @abstractmethod
    def runs(self, program: list[str]) -> bool:
        """Whether the installed definition starts this program."""

    @abstractmethod
    def stores(self) -> Iterator[str]:
        """Every store of this user that has a service under this manager."""


def ask(*argv: str, stdin: bytes | None = None, timeout: float = 30) -> Captured:
    """Run a manager's command, in the language whose messages px0 knows."""
    try:
        return capture(argv, timeout=timeout, env={**os.environ, "LC_ALL": "C"}, stdin=stdin)
    except Px0Error as error:
        return Captured(127, b"", str(error), timed_out=False)


def tell(*argv: str, stdin: bytes | None = None) -> None:
    """Like `ask`, for a command that must succeed, and may take the 90 s that systemd gives a unit to stop."""
    answer = ask(*argv, stdin=stdin, timeout=120)
    if answer.failure:
        said = " ".join(answer.stderr.split()) or answer.failure
        raise UnavailableError(f"`{' '.join(argv)}` failed: {said}")
