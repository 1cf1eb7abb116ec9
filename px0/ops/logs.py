"""Reading what runs have printed: whole, as it comes, or a page at a time."""

import codecs
import os
from collections.abc import Iterator

import msgspec

from px0 import clock
from px0.ops.access import Access
from px0.ops.runs import find
from px0.run.runfiles import Kept
from px0.run.runlog import CUT_MARK
from px0.state.runs import UNFINISHED, Run


def read(run: Run, kept: Kept = Kept.LOG, *, offset: int = 0, lines: int | None = None) -> bytes:
    """One of a run's files, which were masked as they were written; empty if it printed nothing."""
    try:
        with open(f"{run.log}{kept}" if run.log else os.devnull, "rb") as file:
            file.seek(offset)
            return file.read() if lines is None else last_lines(file.read(), lines)
    except (FileNotFoundError, NotADirectoryError):
        return b""


def last_lines(content: bytes, count: int) -> bytes:
    start = len(content) - content.endswith(b"\n")
    for _ in range(count):
        if (start := content.rfind(b"\n", 0, start)) < 0:
            return content
    return content[start + 1 :]


class LogPart(msgspec.Struct):
    content: bytes
    offset: int
    """Where the next part starts."""
    finished: bool


def log_from(access: Access, run_id: str, offset: int = 0) -> LogPart:
    """What a run has logged since `offset`, for following it."""
    run = find(access, run_id)
    finished, content = run.status not in UNFINISHED, read(run, offset=offset)
    if not finished:
        # Past the cut, the file is rewritten for as long as the run goes on.
        content = content.partition(CUT_MARK)[0]
    return LogPart(content, offset + len(content), finished)


def follow(access: Access, run_id: str, lines: int | None = None) -> Iterator[bytes]:
    part = log_from(access, run_id)
    yield part.content if lines is None else last_lines(part.content, lines)
    while not part.finished:
        clock.pause(0.1)
        part = log_from(access, run_id, part.offset)
        yield part.content


class LogPage(msgspec.Struct):
    id: str
    log: str
    offset: int
    """The byte at which `log` starts."""
    next_offset: int
    """Ask with this as `offset` for what comes next."""
    size: int
    finished: bool
    """Whether the run has ended, so that `size` is final."""


def _log_size(access: Access, run_id: str) -> int:
    log = find(access, run_id).log
    try:
        return os.path.getsize(log + Kept.LOG) if log else 0
    except OSError:
        return 0


def log_page(
    access: Access,
    run_id: str,
    offset: int = 0,
    *,
    first_bytes: int | None = None,
    last_bytes: int | None = None,
    lines: int | None = None,
) -> LogPage:
    """What a run has logged since `offset`, or only the first or last of that."""
    part = log_from(access, run_id, min(offset, _log_size(access, run_id)))
    rest = part.content[-last_bytes:] if last_bytes else part.content
    if lines is not None:
        rest = last_lines(rest, lines)
    start, piece = part.offset - len(rest), rest[:first_bytes]
    # A character of which only the start is here is left for the next page.
    text, used = codecs.utf_8_decode(piece, "replace", part.finished and len(piece) == len(rest))
    return LogPage(run_id, text, start, start + used, part.offset, part.finished)
