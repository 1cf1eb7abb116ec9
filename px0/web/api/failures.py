"""What went wrong, as an HTTP status and a sentence."""

import sqlite3
from http import HTTPStatus

import msgspec
from litestar import Response
from litestar.exceptions import HTTPException

from px0 import errors, journal
from px0.failures import explain
from px0.problems import Problem, ProblemsError
from px0.store import Store
from px0.web.api.strictness import AnyRequest, body_fields, query_names

_STATUSES: dict[type, HTTPStatus] = {
    errors.UsageError: HTTPStatus.BAD_REQUEST,
    errors.NotFoundError: HTTPStatus.NOT_FOUND,
    errors.RefusedError: HTTPStatus.CONFLICT,
    errors.InvalidError: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.Px0Error: HTTPStatus.FAILED_DEPENDENCY,
    OSError: HTTPStatus.SERVICE_UNAVAILABLE,
    sqlite3.OperationalError: HTTPStatus.SERVICE_UNAVAILABLE,
}


class Failure(msgspec.Struct):
    error: str
    problems: list[Problem] = msgspec.field(default_factory=list)
    conflict: bool = False
    """The file exists already, or has changed since it was read."""


def _reworded(request: AnyRequest, error: HTTPException) -> str:
    """Litestar names a parameter as the handler does, and does not say what would be right."""
    if error.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
        return f"there is no {request.method} {request.url.path}; /api/v1/openapi.json lists what there is"
    if not isinstance(error.extra, list):
        return error.detail
    names = query_names(request) | {"data": "body"}
    faults = [
        f"{names.get(fault.get('key', 'data'), fault.get('key'))}: {fault['message']}"
        for fault in error.extra
    ]
    if any(fault.startswith("body:") for fault in faults):
        faults.append(f"its fields are {body_fields(request)}")
    return "; ".join(faults)


def answer_failure(request: AnyRequest, error: Exception) -> Response[Failure]:
    store: Store = request.app.state.site.store
    if isinstance(error, HTTPException):
        failure = Failure(_reworded(request, error))
        return Response(failure, status_code=error.status_code, headers=error.headers)
    status = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), None)
    if status is None:
        journal.record_crash(store, "web", error)
        failure = Failure("internal error; see `px0 daemon logs`")
        return Response(failure, status_code=HTTPStatus.INTERNAL_SERVER_ERROR)
    problems = error.problems if isinstance(error, ProblemsError) else []
    failure = Failure(explain(error, store), problems, isinstance(error, errors.ConflictError))
    return Response(failure, status_code=status, media_type="application/json")
