"""The user's crontab, through the `crontab` command."""

import os
import re
import time
from pathlib import Path

from px0.clock import stamp
from px0.errors import UnavailableError
from px0.files import write_atomically
from px0.installers.service import ask, tell
from px0.store import Store

DEFAULT_PATH = "/usr/bin:/bin"
DEFAULT_SHELL = "/bin/sh"


def read() -> bytes:
    answer = ask("crontab", "-l")
    if not answer.failure:
        return answer.stdout
    said = " ".join(answer.stderr.split())
    # Having none and failing to read it share an exit code, and one taken for none would be overwritten.
    # Only a failure gives another reason, or part of a table.
    if answer.exit_code == 1 and not answer.stdout and re.search("(?i)^$|no crontab|no such file", said):
        return b""
    raise UnavailableError(
        f"cannot read your crontab, so nothing was changed; `crontab -l` says: {said or answer.failure}"
    )


def back_up(store: Store, content: bytes) -> Path:
    path = store.backups / f"crontab-{stamp(time.time())}-{os.urandom(2).hex()}.txt"
    write_atomically(path, content, overwrite=False)
    return path


def replace(store: Store, old: bytes, new: bytes) -> list[str]:
    """Back up `old` and install `new`. Returns a sentence on the backup, if there was something to keep."""
    said = [f"Backed up your crontab to {back_up(store, old)}."] if old else []
    tell("crontab", "-", stdin=new)
    return said
