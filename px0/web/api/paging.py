"""A list is a plain array, as the commands print it; a Link header leads to its next page."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

from litestar import Request, Response

T = TypeVar("T")


class Page(list[T]):
    def __init__(self, items: Iterable[T], **following: str | int | None) -> None:
        """`following` is the query parameter that asks for the next page; None on the last."""
        super().__init__(items)
        self.following = following

    def answer(self, request: Request[Any, Any, Any]) -> Response[list[T]]:
        url = request.url.with_replacements(query=urlencode({**request.query_params, **self.following}))
        is_last = None in self.following.values()
        return Response(list(self), headers={} if is_last else {"Link": f'<{url}>; rel="next"'})


def page_of(items: Sequence[T], limit: int | None, offset: int) -> Page[T]:
    end = len(items) if limit is None else offset + limit
    return Page(items[offset:end], offset=end if end < len(items) else None)
