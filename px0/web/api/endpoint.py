"""Making a handler of a function that takes an Access, and the parameters that many of them share."""

import inspect
from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Annotated, Any

from litestar.handlers import HTTPRouteHandler
from litestar.openapi import ResponseSpec
from litestar.params import QueryParameter

from px0.ops.access import opened
from px0.ops.agenda import MAX_DAYS
from px0.web.api.failures import Failure
from px0.web.api.paging import Page
from px0.web.api.strictness import AnyRequest

Limit = Annotated[int, QueryParameter(ge=1, le=1000, description="How many to a page.")]
Most = Annotated[int | None, QueryParameter(ge=1, description="How many to a page. Default: all.")]
Wait = Annotated[int, QueryParameter(ge=0, le=60, description="Seconds to wait for the run to end.")]
Offset = Annotated[int, QueryParameter(ge=0, le=1 << 40, description="How many to pass over.")]
Lines = Annotated[
    int | None, QueryParameter(ge=0, le=1_000_000, description="Only this many of the last lines.")
]
Days = Annotated[int, QueryParameter(ge=1, le=MAX_DAYS)]
Tag = Annotated[str | None, QueryParameter(description="Only workflows with this tag.")]

_FAILURES = {
    status: ResponseSpec(Failure, description=description, generate_examples=False)
    for status, description in {
        400: "A parameter or the body is malformed.",
        401: "The token is missing or wrong.",
        404: "There is no such thing.",
        409: "Refused: the file exists or has changed, or the run has ended.",
        422: "The workflow or the schedule is invalid.",
    }.items()
}


def endpoint(
    method: Callable[..., Callable[..., HTTPRouteHandler]], path: str, status: int = 200, **options: Any
) -> Callable[[Callable[..., Any]], HTTPRouteHandler]:
    """The function's first argument is an Access, opened and closed on the thread that it runs on."""

    def decorate(function: Callable[..., Any]) -> HTTPRouteHandler:
        @wraps(function)
        def handler(request: AnyRequest, **arguments: Any) -> Any:
            with opened(request.app.state.site.store) as access:
                result = function(access, **arguments)
            return result.answer(request) if isinstance(result, Page) else result

        signature = inspect.signature(function)
        first, *rest = signature.parameters.values()
        shown = signature.replace(parameters=[first.replace(name="request", annotation=AnyRequest), *rest])
        vars(handler)["__signature__"] = shown
        handler.__annotations__ = {**function.__annotations__, "request": AnyRequest}
        return method(path, status_code=status, sync_to_thread=True, responses=_FAILURES, **options)(handler)

    return decorate


def handlers_in(module: ModuleType) -> list[HTTPRouteHandler]:
    return [value for value in vars(module).values() if isinstance(value, HTTPRouteHandler)]
