"""Refusing what a handler would overlook: a `dry_run` that went unread would run the job."""

from typing import Any

import msgspec
from litestar import Request
from litestar.params import QueryParameter

from px0.errors import UsageError
from px0.phrasing import nearest

AnyRequest = Request[Any, Any, Any]


def query_names(request: AnyRequest) -> dict[str, str]:
    """Each query parameter's name in the URL, by its name in the handler."""
    return {
        name: field.kwarg_definition.name or name
        for name, field in request.route_handler.parsed_fn_signature.parameters.items()
        if isinstance(field.kwarg_definition, QueryParameter)
    }


def body_fields(request: AnyRequest) -> str | None:
    """None if it takes no body."""
    if (body := request.route_handler.parsed_data_field) is None:
        return None
    return ", ".join(field.encode_name for field in msgspec.structs.fields(body.annotation))


async def refuse_the_unknown(request: AnyRequest) -> None:
    names, fields = list(query_names(request).values()), body_fields(request)
    taken = f"its query parameters are {', '.join(names)}" if names else "it takes no query parameters"
    for name in request.query_params:
        if name not in names:
            raise UsageError(f'there is no parameter "{name}" here{nearest(name, names) or f"; {taken}"}')
    has_body = b"".join((await request.body()).split()) not in (b"", b"null", *(() if fields else (b"{}",)))
    if has_body and not fields:
        raise UsageError(f"this takes no body; {taken}")
    if fields and not has_body:
        raise UsageError(f"this needs a JSON object as its body; its fields are {fields}")
