"""The Litestar application: the API, the page, and the few paths beside them."""

from pathlib import Path

import msgspec
from litestar import Litestar, MediaType, Router, get, post
from litestar.datastructures import State
from litestar.exceptions import NotAuthorizedException
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.params import FromQuery, JSONBody
from litestar.static_files import create_static_files_router

from px0 import __version__
from px0.ops import ical, metrics, status
from px0.ops.access import Access
from px0.web import credentials
from px0.web.api import agents, housekeeping, overview, runs, workflows
from px0.web.api.endpoint import Days, Tag, endpoint, handlers_in
from px0.web.api.failures import answer_failure
from px0.web.api.strictness import refuse_the_unknown
from px0.web.guard import App
from px0.web.site import Site

_STATIC = Path(__file__).with_name("static")


class Health(msgspec.Struct):
    status: str
    ticking: bool


class Code(msgspec.Struct):
    code: str


@get("/", media_type=MediaType.HTML, include_in_schema=False, sync_to_thread=True)
def page() -> bytes:
    return (_STATIC / "index.html").read_bytes()


@post("/session", include_in_schema=False, sync_to_thread=True)
def sign_in(state: State, data: JSONBody[Code]) -> dict[str, str]:
    site: Site = state.site
    if not credentials.redeem(site.store, data.code):
        raise NotAuthorizedException("This link has been used, or has expired.")
    return {"key": site.page_key}


@endpoint(get, "/health", security=[{}])
def health(access: Access) -> Health:
    """Whether the server answers, and whether anything ticks. It needs no token."""
    return Health("ok", status.is_ticking(access))


@endpoint(get, "/metrics", media_type="text/plain; version=0.0.4")
def prometheus_metrics(access: Access) -> str:
    """Gauges in Prometheus' text format."""
    return metrics.exposition(access)


@endpoint(get, "/calendar.ics", media_type="text/calendar")
def calendar_feed(
    access: Access, days: Days = 30, tag: Tag = None, workflow: FromQuery[list[str] | None] = None
) -> str:
    """Coming fires as iCalendar. It also takes the calendar's own token, as `?token=`."""
    return ical.calendar(access, days=days, tag=tag, workflows=workflow or ()).ical


def application(site: Site) -> App:
    groups = [
        Router(
            "/api/v1",
            route_handlers=handlers_in(module),
            tags=[module.__name__.rpartition(".")[2]],
            before_request=refuse_the_unknown,
        )
        for module in (overview, workflows, runs, agents, housekeeping)
    ]
    static = create_static_files_router("/static", [_STATIC], include_in_schema=False)
    return Litestar(
        [page, sign_in, health, prometheus_metrics, calendar_feed, static, *groups],
        state=State({"site": site}),
        exception_handlers={Exception: answer_failure},
        logging_config=None,
        openapi_config=OpenAPIConfig(
            title="px0",
            version=__version__,
            path="/api/v1/openapi.json",
            render_plugins=[JsonRenderPlugin(path="/")],
            use_handler_docstrings=True,
            operation_id_creator=lambda handler, *_: handler.handler_name,
            components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
            security=[{"token": []}],
        ),
    )
