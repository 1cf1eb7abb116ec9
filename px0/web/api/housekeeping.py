"""The nightly steps, and the history of the store's files."""

from litestar import get, post
from litestar.params import FromPath, FromQuery

from px0.ops import changes, nightly
from px0.ops.access import Access
from px0.web.api.endpoint import Limit, Offset, endpoint
from px0.web.api.paging import page_of


@endpoint(get, "/nightly/report")
def show_nightly_report(access: Access) -> nightly.NightlyReport:
    """The latest result of each step."""
    return nightly.report(access)


@endpoint(post, "/nightly/run")
def run_nightly(
    access: Access, step: FromQuery[list[str] | None] = None, dry_run: FromQuery[bool] = False
) -> nightly.NightlyReport:
    """Every step, or those named. Returns when they have ended."""
    return nightly.run(access, only=step or (), dry_run=dry_run)


@endpoint(get, "/changes")
def list_changes(
    access: Access, workflow: FromQuery[str | None] = None, limit: Limit = 50, offset: Offset = 0
) -> list[changes.ChangeRow]:
    """Newest first."""
    return page_of(changes.list_changes(access, workflow=workflow, limit=offset + limit + 1), limit, offset)


@endpoint(get, "/changes/{id:str}")
def show_change(access: Access, id: FromPath[str]) -> changes.ChangeDetail:
    """With its diff."""
    return changes.show(access, id)


@endpoint(post, "/changes/{id:str}/revert")
def revert_change(access: Access, id: FromPath[str]) -> changes.Revert:
    """Put its files back as they were before it."""
    return changes.revert(access, id)
