"""Reading, cancelling and repeating runs. An id may be a unique start of one, or a workflow's."""

import msgspec
from litestar import get, post
from litestar.params import FromPath, FromQuery

from px0.ops import logs, running, runs, why
from px0.ops.access import Access
from px0.ops.runs import RunRow
from px0.run.runfiles import Kept
from px0.web.api.endpoint import Limit, Lines, Offset, Wait, endpoint
from px0.web.api.paging import Page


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
) -> list[RunRow]:
    """Newest first. `since` is a duration, such as 7d."""
    rows, last = runs.runs_page(
        access, workflow=workflow, failed=failed, since=since, limit=limit, before=before
    )
    return Page(rows, before=last)


@endpoint(get, "/runs/{id:str}")
def show_run(access: Access, id: FromPath[str]) -> runs.RunDetail:
    """With its attempts, summary and deliveries."""
    return runs.show(access, id)


@endpoint(get, "/runs/{id:str}/why")
def explain_run(access: Access, id: FromPath[str]) -> why.Explanation:
    """Why it fired when it did, or was skipped, and how it ended."""
    return why.why(access, id)


@endpoint(get, "/runs/{id:str}/logs")
def read_log(access: Access, id: FromPath[str], offset: Offset = 0, lines: Lines = None) -> logs.LogPage:
    """Its log from the byte `offset` on. To follow it, ask again until it is `finished`."""
    return logs.log_page(access, runs.find_started(access, id).id, offset, lines=lines)


@endpoint(get, "/runs/{id:str}/output")
def read_output(access: Access, id: FromPath[str], lines: Lines = None) -> Output:
    """What its last attempt wrote to stdout."""
    run = runs.find_started(access, id)
    return Output(run.id, logs.read(run, Kept.STDOUT, lines=lines).decode(errors="replace"))


@endpoint(post, "/runs/{id:str}/await")
def await_run(access: Access, id: FromPath[str], wait: Wait = 30) -> RunRow:
    """Wait for its end. With no daemon, this is also what starts a held run once it is free to."""
    return running.wait(access, runs.find(access, id).id, timeout=wait)


@endpoint(post, "/runs/{id:str}/cancel")
def cancel_run(access: Access, id: FromPath[str]) -> RunRow:
    """End its whole process tree, or drop a pending fire."""
    return running.cancel(access, id)


@endpoint(post, "/runs/{id:str}/rerun", 202)
def rerun(access: Access, id: FromPath[str]) -> RunRow:
    """A new run of today's file, with this one's due time and items."""
    return running.rerun(access, id)
