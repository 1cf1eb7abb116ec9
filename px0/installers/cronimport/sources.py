"""Where a crontab to import comes from, and commenting its jobs out there."""

import os
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from px0 import clock
from px0.errors import InvalidError, NotFoundError, RefusedError
from px0.files import write_atomically
from px0.installers import crontab
from px0.installers.cronimport.lines import MAX_BYTES, Crontab
from px0.store import Store

SYSTEM_CRONTAB = Path("/etc/crontab")
_QUIET_SECONDS = range(3, 55)
"""Of each minute: cron has started that minute's jobs, and will not look at its tables before the next."""


def read(file: Path | None, *, system: bool) -> Crontab:
    """With no file, the user's own crontab."""
    if file is None:
        return Crontab(crontab.read(), "your crontab")
    try:
        with open(file, "rb") as opened:
            return Crontab(opened.read(MAX_BYTES + 1), str(file), system=system)
    except FileNotFoundError:
        raise NotFoundError(f"there is no file {file}; leave it out to import your own crontab") from None
    except IsADirectoryError:
        raise InvalidError(f"{file} is a folder; import its files one at a time") from None


def _is_saved(file: Path) -> bool:
    """Not a pipe, nor standard input, whatever that is redirected from."""
    return file.is_file() and file.parent not in (Path("/dev"), Path("/dev/fd"))


def check_editable(file: Path | None, *, system: bool) -> None:
    if file and system and not _is_saved(file):
        raise RefusedError(f"cannot comment lines out in {file}; name the system crontab's own file")
    if file and _is_saved(file) and not os.access(file.resolve().parent, os.W_OK):
        raise RefusedError(
            f"cannot comment lines out in {file}, as you may not write in its folder; import without "
            "--take-over, comment them out with sudo, and use `px0 workflows resume`"
        )


def await_quiet_moment() -> float:
    """Returns an instant from which px0 can own the jobs, with no fire lost or doubled at the change."""
    while int((now := time.time()) % 60) not in _QUIET_SECONDS:
        clock.pause(0.2)
    return now


def comment_out(store: Store, file: Path | None, workflows: Mapping[str, str], *, system: bool) -> list[str]:
    """`workflows` has an id for each job's fingerprint. Returns sentences on what it did."""
    done = []
    # A file is often a copy of the installed crontab, whose lines would otherwise run as well.
    if not system and (file is None or shutil.which("crontab")):
        table = read(None, system=False)
        if (new := table.without(workflows)) != table.content:
            done += crontab.replace(store, table.content, new)
            done.append("Commented the lines out in your crontab.")
    if file and _is_saved(file):
        table = read(file, system=system)
        if (new := table.without(workflows)) != table.content:
            done.append(f"Backed up {file} to {crontab.back_up(store, table.content)}.")
            write_atomically(file, new)
            done.append(f"Commented the lines out in {file}.")
    return done
