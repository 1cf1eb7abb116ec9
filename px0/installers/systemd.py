"""A systemd user unit."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from px0.files import write_atomically
from px0.installers.service import LOCATORS, Backend, Installer, Service, ask, tell
from px0.store import Store

_UNIT = """\
# Written by `px0 daemon install`. To change it, use `systemctl --user edit`.
# Store: {store}

[Unit]
Description=px0 scheduler
StartLimitIntervalSec=0

[Service]
ExecStart={command} daemon serve
{environment}
UMask={umask:04o}
Restart=on-failure
RestartSec=5
# Runs outlive the daemon: a stop or a restart spares them, and one that runs out of memory ends alone.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


def _word(text: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", text).replace("%", "%%")
    return escaped if re.fullmatch(r"[\w/.:=-]+", text, re.ASCII) else f'"{escaped}"'


def _command(program: list[str]) -> str:
    # systemd refuses these characters in a program's path, but not in an argument.
    if re.search(r"""["'\\$]""", program[0]):
        program = ["/bin/sh", "-c", 'exec "$0" "$@"', *program]
    return " ".join(_word(argument).replace("$", "$$") for argument in program)


def unit_of(service: Service) -> str:
    variables = service.variables | {"PATH": service.path}
    environment = [f"Environment={_word(f'{name}={value}')}" for name, value in variables.items()]
    if unset := [name for name in LOCATORS if name not in variables]:
        environment.append(f"UnsetEnvironment={' '.join(unset)}")
    return _UNIT.format(
        store=json.dumps(variables["PX0_HOME"], ensure_ascii=False),
        command=_command(service.program),
        environment="\n".join(environment),
        umask=service.umask,
    )


def answers() -> bool:
    return not ask("systemctl", "--user", "show", "--property=Version").failure


def lingers() -> bool:
    """Without lingering, a user's units stop at logout and wait for the next login after a reboot."""
    return ask("loginctl", "show-user", str(os.getuid()), "--property=Linger").stdout.strip() == b"Linger=yes"


def linger() -> bool:
    """Returns whether the system let this user turn it on."""
    return not ask("loginctl", "--no-ask-password", "enable-linger", str(os.getuid())).failure


def linger_command() -> str:
    return f"sudo loginctl enable-linger {os.getuid()}"


class Systemd(Installer):
    backend = Backend.SYSTEMD

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = settings / "systemd" / "user" / f"{self.name}.service"
        self.place = str(self.file)
        self._wanted_link = self.file.parent / "default.target.wants" / self.file.name

    def define(self, service: Service) -> str:
        return unit_of(service)

    def read(self) -> str | None:
        return self.file.read_text("utf-8", "replace") if self.file.exists() else None

    def write(self, definition: str) -> list[str]:
        write_atomically(self.file, definition)
        # systemd warns of a unit that others cannot read, and it holds only paths.
        self.file.chmod(0o644)
        ask("systemctl", "--user", "daemon-reload")
        return [f"Wrote {self.file}."]

    def remove(self) -> list[str]:
        self.file.unlink(missing_ok=True)
        self._wanted_link.unlink(missing_ok=True)
        ask("systemctl", "--user", "daemon-reload")
        ask("systemctl", "--user", "reset-failed", self.file.name)
        return [f"Removed {self.file}."]

    def is_enabled(self) -> bool:
        answer = ask("systemctl", "--user", "is-enabled", self.file.name)
        # Under su, sudo or cron the manager is out of reach, and says nothing.
        return not answer.failure if answer.stdout else self._wanted_link.is_symlink()

    def start(self) -> None:
        # By path, which links it in if the manager looks in other folders than this shell's.
        tell("systemctl", "--user", "enable", str(self.file))
        tell("systemctl", "--user", "start", self.file.name)

    def _shown(self, name: str) -> bytes:
        answer = ask("systemctl", "--user", "show", f"--property={name}", self.file.name)
        return answer.stdout.partition(b"=")[2].strip()

    def stop(self) -> None:
        if self._shown("ActiveState") != b"inactive":
            tell("systemctl", "--user", "stop", self.file.name)
        if self.is_enabled():
            tell("systemctl", "--user", "disable", self.file.name)

    def has_process(self) -> bool:
        return self._shown("MainPID") not in (b"", b"0")

    def runs(self, program: list[str]) -> bool:
        return f"\nExecStart={_command(program)} " in (self.read() or "")

    def stores(self) -> Iterator[str]:
        for file in sorted(self.file.parent.glob("px0*.service")):
            if found := re.search(r'^# Store: (".*")$', file.read_text("utf-8", "replace"), re.MULTILINE):
                yield json.loads(found[1])
