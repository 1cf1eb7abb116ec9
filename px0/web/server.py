"""The server's process: the application and MCP behind the guard."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import Any

import uvicorn

from px0 import extras, process
from px0.errors import Px0Error
from px0.store import Store
from px0.web.application import application
from px0.web.guard import App, Guard, Receive, Send, refuse
from px0.web.site import Site

_THREADS = 32
"""Enough that requests which wait for a run or an agent leave room for the rest."""


def serve(site: Site, *, ready: Callable[[], object] = lambda: None, until_end_of: int | None = None) -> None:
    """Until a signal comes, or the descriptor `until_end_of` has something to read."""
    process.keep_reaping()
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(site, ready, until_end_of))


async def _serve(site: Site, ready: Callable[[], object], until_end_of: int | None) -> None:
    loop, rest = asyncio.get_running_loop(), application(site)
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    async with _mcp(site.store) as mcp:

        async def route(scope: Any, receive: Receive, send: Send) -> None:
            if scope["method"] == "HEAD":
                # Monitors and calendar apps ask so. uvicorn, which keeps its own scope, drops the body.
                scope = scope | {"method": "GET"}
            await (mcp if scope["path"] in ("/mcp", "/mcp/") else rest)(scope, receive, send)

        config = uvicorn.Config(
            Guard(site, route),
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=3,
        )
        server = _Server(config, site)
        if until_end_of is not None:

            def end() -> None:
                loop.remove_reader(until_end_of)
                server.should_exit = True

            loop.add_reader(until_end_of, end)
        ready()
        await server.serve([site.listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, site: Site) -> None:
        super().__init__(config)
        self.site = site

    async def on_tick(self, counter: int) -> bool:
        if counter % 20 == 0:
            # The server that commands found until now may have ended.
            self.site.announce()
        return await super().on_tick(counter)


@asynccontextmanager
async def _mcp(store: Store) -> AsyncIterator[App]:
    try:
        extras.require("mcp")
    except Px0Error as error:
        message = f"{error}\nand start the server again"
    else:
        from px0.mcp.http import mounted

        async with mounted(store) as app:
            yield app
        return
    yield lambda _scope, _receive, send: refuse(send, HTTPStatus.NOT_IMPLEMENTED, message)
