"""Reading, cancelling and repeating runs. An id may be a unique start of one, or a workflow's."""

import codecs

import msgspec
from litestar import get, post
from litestar.params import FromPath, FromQuery

from px0.ops import running, runs, why
from px0.ops.access import Access
from px0.ops.runs import RunRow
from px0.run.runfiles import Kept
from px0.web.api.endpoint import Limit, Lines, Offset, endpoint


class RunPage(msgspec.Struct):
    items: list[RunRow]
    next_before: str | None
    """The `before` of the next page; null on the last."""


class Log(msgspec.Struct):
    id: str
    log: str
    offset: int
    """Ask with this for what comes next."""
    finished: bool


class Output(msgspec.Struct):
    id: str
    output: str


@endpoint(get, "/runs")
def list_runs(
    access: Access,
    workflow: FromQuery[str | None] = None,
    failed: FromQuery[bool] = False,
    since: FromQuery[str | None] = None,
    limit: Limit = 50,
    before: FromQuery[str | None] = None,
) -> RunPage:
    """Newest first. `since` is a duration, such as 7d."""
    rows = runs.list_runs(
        access, workflow=workflow, failed=failed, since=since, limit=limit + 1, before=before
    )
    return RunPage(rows[:limit], rows[limit - 1].id if len(rows) > limit else None)


@endpoint(get, "/runs/{id:str}")
def show_run(access: Access, id: FromPath[str]) -> runs.RunDetail:
    """With its attempts, summary and deliveries."""
    return runs.show(access, id)


@endpoint(get, "/runs/{id:str}/why")
def explain_run(access: Access, id: FromPath[str]) -> why.Explanation:
    """Why it fired when it did, or was skipped, and how it ended."""
    return why.why(access, id)


@endpoint(get, "/runs/{id:str}/logs")
def read_log(access: Access, id: FromPath[str], offset: Offset = 0, lines: Lines = None) -> Log:
    """Its log from the byte `offset` on. To follow it, ask again until it is `finished`."""
    run_id = runs.find_started(access, id).id
    part = runs.log_from(access, run_id, offset)
    content = part.content if lines is None else runs.last_lines(part.content, lines)
    # A character of which only the start has been written is left for the next part.
    text, used = codecs.utf_8_decode(content, "replace", part.finished)
    return Log(run_id, text, part.offset - (len(content) - used), part.finished)


@endpoint(get, "/runs/{id:str}/output")
def read_output(access: Access, id: FromPath[str], lines: Lines = None) -> Output:
    """What its last attempt wrote to stdout."""
    run = runs.find_started(access, id)
    return Output(run.id, runs.read(run, Kept.STDOUT, lines=lines).decode(errors="replace"))


@endpoint(post, "/runs/{id:str}/cancel")
def cancel_run(access: Access, id: FromPath[str]) -> RunRow:
    """End its whole process tree, or drop a pending fire."""
    return running.cancel(access, id)


@endpoint(post, "/runs/{id:str}/rerun", 202)
def rerun(access: Access, id: FromPath[str]) -> RunRow:
    """A new run of today's file, with this one's due time and items."""
    return running.rerun(access, id)
