"""The store as a whole: its status, its timeline, and the daemon."""

from typing import Annotated

import msgspec
from litestar import get, post
from litestar.datastructures import State
from litestar.params import FromQuery, QueryParameter

from px0 import __version__
from px0.ops import agenda, daemon, status, timeline
from px0.ops.access import Access
from px0.ops.workflows import WorkflowState
from px0.web import credentials
from px0.web.api.endpoint import Days, Limit, Offset, Tag, endpoint
from px0.web.site import Site

StateFilter = Annotated[WorkflowState | None, QueryParameter(name="state")]


class Server(msgspec.Struct):
    version: str
    store: str
    with_daemon: bool
    """Whether this server ends when the daemon does."""
    calendar: str
    """The path to subscribe to, with the calendar's token."""


class DaemonLog(msgspec.Struct):
    log: str


@get("/server", sync_to_thread=True)
def show_server(state: State) -> Server:
    """This server, and the store that it serves."""
    site: Site = state.site
    token = credentials.token(site.store, credentials.Token.CALENDAR)
    return Server(__version__, str(site.store.home), site.with_daemon, f"/calendar.ics?token={token}")


@endpoint(get, "/status")
def show_status(access: Access) -> status.Overview:
    """What needs attention."""
    return status.overview(access)


@endpoint(get, "/timeline")
def show_timeline(
    access: Access,
    hours: FromQuery[int] = 24,
    slots: FromQuery[int] = 100,
    workflow: FromQuery[str | None] = None,
    tag: Tag = None,
    search: FromQuery[str | None] = None,
    only: StateFilter = None,
    limit: Annotated[int, QueryParameter(ge=1, le=100)] = 30,
    offset: Offset = 0,
) -> timeline.Timeline:
    """The fires of the last `hours` and of a third as many to come, gathered into `slots`."""
    return timeline.timeline(
        access,
        hours=hours,
        slots=slots,
        workflow=workflow,
        tag=tag,
        search=search,
        state=only,
        limit=limit,
        offset=offset,
    )


@endpoint(get, "/agenda")
def show_agenda(access: Access, days: Days = 7, tag: Tag = None, limit: Limit = 500) -> agenda.Agenda:
    """Every workflow's coming fires, in order."""
    return agenda.agenda(access, days=days, tag=tag, limit=limit)


def _show_daemon(access: Access) -> daemon.DaemonStatus:
    """Whether the daemon is running."""
    return daemon.status(access)


show_daemon = endpoint(get, "/daemon/status", operation_id="show_daemon")(_show_daemon)
show_daemon_by_its_noun = endpoint(get, "/daemon", include_in_schema=False)(_show_daemon)


@endpoint(post, "/daemon/start")
def start_daemon(access: Access) -> daemon.DaemonChange:
    """Returns once it has ticked."""
    return daemon.start(access)


@endpoint(post, "/daemon/stop")
def stop_daemon(access: Access) -> daemon.DaemonChange:
    """Runs under way carry on."""
    return daemon.stop(access)


@endpoint(post, "/daemon/restart")
def restart_daemon(access: Access) -> daemon.DaemonChange:
    """Stop it if it is running, and start it."""
    return daemon.restart(access)


@endpoint(get, "/daemon/logs")
def read_daemon_log(access: Access, lines: Limit = 200) -> DaemonLog:
    """The end of the daemon's log."""
    return DaemonLog(b"".join(daemon.read_log(access, lines)).decode(errors="replace"))
