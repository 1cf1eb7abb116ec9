"""Runs and their logs a page at a time, for the faces that cannot take them whole."""

import codecs
import os

import msgspec

from px0.ops import runs
from px0.ops.access import Access
from px0.ops.runs import RunRow
from px0.run.runfiles import Kept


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


def runs_page(
    access: Access, *, workflow: str | None, failed: bool, since: str | None, limit: int, before: str | None
) -> tuple[list[RunRow], str | None]:
    """With the `before` of the next page, if there is one."""
    rows = runs.list_runs(
        access, workflow=workflow, failed=failed, since=since, limit=limit + 1, before=before or None
    )
    return rows[:limit], rows[limit - 1].id if len(rows) > limit else None


def _log_size(access: Access, run_id: str) -> int:
    log = runs.find(access, run_id).log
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
    last_lines: int | None = None,
) -> LogPage:
    """What a run has logged since `offset`, or only the first or last of that."""
    part = runs.log_from(access, run_id, min(offset, _log_size(access, run_id)))
    rest = part.content[-last_bytes:] if last_bytes else part.content
    if last_lines is not None:
        rest = runs.last_lines(rest, last_lines)
    start, piece = part.offset - len(rest), rest[:first_bytes]
    # A character of which only the start is here is left for the next page.
    text, used = codecs.utf_8_decode(piece, "replace", part.finished and len(piece) == len(rest))
    return LogPage(run_id, text, start, start + used, part.offset, part.finished)
