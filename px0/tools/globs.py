"""Finding files by a glob. Unlike the glob module, it tells a missing folder from an empty one."""

import os
import re
from collections.abc import Callable, Iterator
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import NamedTuple

_ANY_DEPTH = "**"


@cache
def _matcher(part: str) -> Callable[[str], object]:
    """As in a shell, a name that starts with a dot has to be asked for."""
    return re.compile(("" if part.startswith(".") else r"(?!\.)") + translate(part)).match


class Glob(NamedTuple):
    root: str
    """The folder before the first wildcard."""
    parts: tuple[str, ...]

    @classmethod
    def read(cls, text: str, base: Path) -> "Glob":
        """A folder stands for the files in it. Only what was typed can be a wildcard, never `base` or `~`."""
        parts = list(Path(text).parts)
        root = base / os.path.expanduser(parts.pop(0)) if text.startswith("~") else base
        while parts and not re.search(r"[*?[]", parts[0]):
            if len(parts) == 1 and not text.endswith("/") and not os.path.isdir(root / parts[0]):
                break
            root /= parts.pop(0)
        if not parts or parts[-1] == _ANY_DEPTH:
            parts.append("*")
        return cls(os.path.abspath(root), tuple(parts))

    def is_within(self, folder: Path) -> bool:
        return Path(os.path.realpath(self.root)).is_relative_to(os.path.realpath(folder))

    def fits_name(self, name: str) -> bool:
        return bool(_matcher(self.parts[-1])(name))

    def files(self, state: Path) -> Iterator[tuple[str, os.stat_result]]:
        """Regular files outside px0's state. Raises OSError only if the root cannot be read."""
        if not self.is_within(state):
            yield from _walk(self.root, self.parts, state.stat() if state.exists() else None)


def _walk(
    folder: str, parts: tuple[str, ...], barred: os.stat_result | None
) -> Iterator[tuple[str, os.stat_result]]:
    waiting = [(folder, parts)]
    while waiting:
        path, left = waiting.pop()
        try:
            if barred and os.path.samestat(os.stat(path), barred):
                continue
            entries = list(os.scandir(path))
        except OSError:
            if path == folder:
                raise
            continue
        while left[0] == _ANY_DEPTH:
            # Links are not followed to any depth, as they can make a loop.
            waiting += [
                (entry.path, left)
                for entry in entries
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".")
            ]
            left = left[1:]
        fits = _matcher(left[0])
        for entry in entries:
            try:
                if not fits(entry.name):
                    continue
                if len(left) > 1:
                    waiting += [(entry.path, left[1:])] if entry.is_dir() else []
                elif entry.is_file():
                    yield entry.path, entry.stat()
            except OSError:
                continue
