"""Listing and calling an MCP server's tools, through the official SDK."""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent, Tool

from px0.errors import NotFoundError, Px0Error, RefusedError
from px0.phrasing import nearest
from px0.tools import results
from px0.tools.headers import expanded
from px0.tools.model import Server
from px0.tools.protocol import Request
from px0.yamlfile.kinds import argv_of


def ask(server: Server, request: Request) -> Any:
    # The SDK logs tracebacks, and URLs, where the server's own last words are wanted.
    logging.disable()
    try:
        return anyio.run(_ask, server, request)
    except Exception as raised:
        error: BaseException = raised
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, Px0Error):
            raise error from None
        why = (str(error) or type(error).__name__).replace(server.url or "\0", "its URL")
        raise Px0Error(f"the MCP server failed: {why}") from None


@asynccontextmanager
async def _connected(server: Server) -> AsyncIterator[Client]:
    if server.command:
        program, *arguments = argv_of(server.command)
        async with Client(
            StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        ) as client:
            yield client
    else:
        async with (
            httpx2.AsyncClient(headers=expanded(server.headers), timeout=None) as http,
            Client(
                streamable_http_client(
                    server.url or "", http_client=http, max_sse_event_size=3 * results.LIMIT
                )
            ) as client,
        ):
            yield client


async def _ask(server: Server, request: Request) -> Any:
    async with _connected(server) as client:
        page = await client.list_tools()
        tools = {tool.name: tool for tool in page.tools}
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            tools |= {tool.name: tool for tool in page.tools}
        if not request.tool:
            return [_described(tool, request) for tool in tools.values()]
        if request.tool not in tools:
            raise NotFoundError(
                f'the MCP server has no tool "{request.tool}"' + nearest(request.tool, list(tools))
            )
        if not _is_read_only(tools[request.tool], request):
            raise RefusedError(
                f'the MCP server does not declare "{request.tool}" read-only; if you know that it changes'
                f" nothing, add `read_only: [{request.tool}]` to the server's file in tools/"
            )
        return _value(await client.call_tool(request.tool, request.args))


def _is_read_only(tool: Tool, request: Request) -> bool:
    return tool.name in request.vouched or bool(tool.annotations and tool.annotations.read_only_hint)


def _described(tool: Tool, request: Request) -> dict[str, Any]:
    required = tool.input_schema.get("required", ())
    return {
        "name": tool.name,
        "description": (tool.description or "").strip(),
        "read_only": _is_read_only(tool, request),
        "args": {name: name in required for name in tool.input_schema.get("properties", ())},
    }


def _value(answer: CallToolResult) -> Any:
    texts = [part.text for part in answer.content if isinstance(part, TextContent)]
    if answer.is_error:
        raise Px0Error(f"the tool failed: {' '.join(texts)[:500]}")
    value = answer.structured_content
    # Servers wrap what is not an object in one.
    if isinstance(value, dict) and list(value) == ["result"]:
        value = value["result"]
    if isinstance(value, str):
        return results.parse(value)
    if value is not None:
        return value
    parts = [results.parse(text) for text in texts]
    return parts[0] if len(parts) == 1 else [item for part in parts for item in results.select(part, None)]
