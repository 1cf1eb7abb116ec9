"""An MCP server for the tests: on stdio, or with the argument `http` on a port that it prints."""

import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("tickets", log_level="ERROR")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def tickets(prefix: str) -> list[dict[str, str]]:
    """The open tickets."""
    return [{"id": prefix + line} for line in Path(os.environ["TICKETS"]).read_text().split()]


@server.tool()
def touch() -> str:
    Path("touched").touch()
    return "done"


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
