"""A block in the user's crontab, whose one line runs a tick each minute while a switch file exists."""

import json
import os
import re
import shlex
from collections.abc import Iterator

from px0.errors import Px0Error, RefusedError
from px0.files import write_private
from px0.installers import crontab
from px0.installers.service import Backend, Installer, Service
from px0.process import capture
from px0.store import Store

SWITCH = ".cron.local.on"
"""In the store, so that deleting the state stops no tick; `.local.`, so that git and the history leave it out."""
_LONGEST_COMMAND = 990


def _word(text: str) -> str:
    """Cron reads a line before the shell does: it cuts at `%`, and some crons halve a pair of backslashes."""
    return shlex.quote(text).replace("\\", "\\''").replace("%", "\\%")


def block_of(name: str, switch: str, service: Service) -> str:
    variables = " ".join(f"{variable}={_word(value)}" for variable, value in service.variables.items())
    command = (
        f"test -e {_word(switch)} && umask {service.umask:03o} && "
        f"{variables} {_command(service.program)} daemon tick --wait >/dev/null 2>&1"
    )
    if (length := len(command.encode())) > _LONGEST_COMMAND:
        raise RefusedError(
            f"the crontab line would be {length} characters long, and cron's limit is {_LONGEST_COMMAND}; "
            "move the store or the program to a shorter path"
        )
    store = json.dumps(service.variables["PX0_HOME"], ensure_ascii=False)
    return f"# BEGIN {name} for {store}\n* * * * * {command}\n# END {name}\n"


def _command(program: list[str]) -> str:
    return " ".join(map(_word, program))


def is_running() -> bool:
    """Whether a cron daemon can be seen. Where processes are hidden from the user, it is assumed."""
    import psutil

    names = {process.info["name"] for process in psutil.process_iter(["name"])}
    return not psutil.pid_exists(1) or bool(names & {"cron", "crond", "fcron", "launchd"})


class Cron(Installer):
    backend = Backend.CRON
    place = "your crontab"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.switch = store.home / SWITCH

    def define(self, service: Service) -> str:
        return block_of(self.name, str(self.switch), service)

    def _split(self, table: bytes) -> tuple[bytes, bytes, bytes]:
        """What is before the block, the block, and what is after it.

        A new block goes first, where none of the crontab's own variables (SHELL, TZ, PATH) reaches it.
        """
        name = re.escape(self.name).encode()
        found = re.search(rb"(?m)^# BEGIN %b .*\n(?:.*daemon tick.*\n)?# END %b *$\n?" % (name, name), table)
        marks = re.findall(rb"(?m)^# (?:BEGIN|END) %b(?: |$)" % name, table)
        if len(marks) != (2 if found else 0):
            raise RefusedError(
                f'the lines from "# BEGIN {self.name}" to "# END {self.name}" in your crontab were changed by '
                "hand, so px0 cannot tell its own from yours; remove its lines with `crontab -e`, and try again"
            )
        return (table[: found.start()], found[0], table[found.end() :]) if found else (b"", b"", table)

    def read(self) -> str | None:
        return self._split(crontab.read())[1].decode(errors="replace") or None

    def _put(self, block: str, sentence: str) -> list[str]:
        table = crontab.read()
        before, old, after = self._split(table)
        if old == block.encode():
            return []
        return [*crontab.replace(self.store, table, before + block.encode() + after), sentence]

    def write(self, definition: str) -> list[str]:
        return self._put(definition, "Put a block in your crontab that runs a tick each minute.")

    def remove(self) -> list[str]:
        return self._put("", "Removed px0's block from your crontab.")

    def is_enabled(self) -> bool:
        return self.switch.exists()

    def start(self) -> None:
        write_private(self.switch, b"px0's line in the crontab runs a tick only while this file exists.\n")

    def stop(self) -> None:
        self.switch.unlink(missing_ok=True)

    def tick(self, service: Service) -> None:
        """Run a tick now, with no more of an environment than cron will give it."""
        env = service.variables | {"PATH": crontab.DEFAULT_PATH}
        if failure := capture([*service.program, "daemon", "tick"], timeout=600, env=env, cwd=os.sep).failure:
            raise Px0Error(f"the tick that cron is to run {failure}")

    def runs(self, program: list[str]) -> bool:
        return bool(re.search(rf"(?m)^\* .* {re.escape(_command(program))} daemon ", self.read() or ""))

    def stores(self) -> Iterator[str]:
        table = crontab.read().decode(errors="replace")
        return map(json.loads, re.findall(r'(?m)^# BEGIN px0\S* for (".*")$', table))
