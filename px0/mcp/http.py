"""The MCP server over streamable HTTP, for the web server to mount."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from px0.mcp.server import build
from px0.store import Store

MAX_BODY = 1 << 20


@asynccontextmanager
async def mounted(store: Store) -> AsyncIterator[Callable[..., Awaitable[None]]]:
    """An ASGI app that answers on any path. It checks no Host, Origin or token: whoever mounts it must.

    It keeps no sessions and no open streams, so a client outlives a restart, and never delays a stop.
    """
    sessions = StreamableHTTPSessionManager(
        build(store), stateless=True, json_response=True, max_request_body_size=MAX_BODY
    )
    async with sessions.run():
        yield sessions.handle_request
