"""The bytes of the files that people edit."""

import os
import stat
from pathlib import Path

from px0.problems import Problem, ProblemsError

MAX_BYTES = 256 * 1024


Sources = list[tuple[str, bytes]]
"""Label and content of each file, the override last."""


def read_source(path: Path, label: str) -> bytes | None:
    """None if there is no such file. Never blocks, and reads no more than shows the file to be too large."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                return file.read(MAX_BYTES + 1)
        cause = "is not a regular file"
    except FileNotFoundError:
        if not path.is_symlink():
            return None
        cause = f"is a link to {os.readlink(path)}, which does not exist"
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    raise ProblemsError([Problem(label, 1, "", cause)])


def read_sources(path: Path, label: str) -> Sources:
    """Those of a file and its override that exist."""
    local = local_of(path)
    labelled = ((label, path), (str(Path(label).with_name(local.name)), local))
    return [(name, source) for name, file in labelled if (source := read_source(file, name)) is not None]


def decode(source: bytes) -> str:
    """A file's text, in whichever Unicode encoding it was saved."""
    import json

    return source.decode(json.detect_encoding(source), errors="replace")


def local_of(path: Path) -> Path:
    """The file that is merged over this one: `a.yaml` has `a.local.yaml`, unless only a `.yml` exists."""
    usual, other = (path.with_name(f"{path.stem}.local{suffix}") for suffix in (".yaml", ".yml"))
    return other if os.path.lexists(other) and not os.path.lexists(usual) else usual
