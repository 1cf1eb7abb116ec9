"""px0's tools behind the protocol, whatever the transport."""

import sqlite3
from typing import Any

import anyio.to_thread
import msgspec
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from px0 import __version__, process
from px0.errors import Px0Error
from px0.failures import explain
from px0.mcp import runs, workflows
from px0.mcp import store as whole_store
from px0.mcp.tool import MAX_ITEMS, Effect, Tool
from px0.ops.access import opened
from px0.phrasing import nearest
from px0.problems import ProblemsError
from px0.store import Store

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool for tool in (*whole_store.TOOLS, *workflows.TOOLS, *runs.TOOLS)
}

_INSTRUCTIONS = """\
px0 is the scheduler of this machine. A workflow is a YAML file with a trigger and one action; a run is the \
record of one fire. Start with get_status. Before writing a workflow, read get_workflow_format and check the \
text with validate_workflow. Times are in UTC. Where a message names a command, the like-named tool does the \
same: `px0 workflows list` is list_workflows, `px0 workflows edit` is update_workflow, and `px0 runs why` is \
get_run. Only the user can start the daemon."""


def _declared(tool: type[Tool]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.name.replace("_", " ").capitalize(),
        description=tool.description(),
        input_schema=tool.input_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect is Effect.READS,
            destructive_hint=tool.effect in (Effect.DESTROYS, Effect.EXECUTES),
            idempotent_hint=tool.effect is not Effect.EXECUTES,
            open_world_hint=tool.effect is Effect.EXECUTES,
        ),
    )


def _answer(store: Store, tool: type[Tool], arguments: dict[str, Any]) -> types.CallToolResult:
    """A mistake is a result, not an error of the protocol, so that the agent gets to read it."""
    try:
        request = tool.given(arguments)
        with opened(store) as access:
            text = msgspec.json.encode(request.call(access)).decode()
    except (Px0Error, OSError, sqlite3.Error, UnicodeEncodeError) as error:
        problems = error.problems[:MAX_ITEMS] if isinstance(error, ProblemsError) else []
        message = "\n".join(map(str, problems)) or explain(error, store)
        return types.CallToolResult(
            content=[types.TextContent(text=message)],
            structured_content={"error": message, "problems": msgspec.to_builtins(problems)},
            is_error=True,
        )
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=msgspec.json.decode(text)
    )


def build(store: Store) -> Server[None]:
    declared = [_declared(tool) for tool in TOOLS.values()]

    async def list_tools(
        _context: ServerRequestContext[None], _params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=declared)

    async def call_tool(
        _context: ServerRequestContext[None], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in TOOLS:
            name = params.name[:100]
            raise MCPError(types.INVALID_PARAMS, f'there is no tool "{name}"{nearest(name, list(TOOLS))}')
        return await anyio.to_thread.run_sync(_answer, store, TOOLS[params.name], params.arguments or {})

    return Server(
        "px0",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve_stdio(store: Store) -> None:
    """Until stdin ends. Meanwhile the SDK sends to stderr whatever else is written to stdout."""
    process.keep_reaping()
    server = build(store)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
