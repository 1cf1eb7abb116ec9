"""What passes between a poll and the process that runs a built-in or MCP tool for it."""

from typing import Any

import msgspec

from px0.errors import Exit, Px0Error
from px0.tools.model import Server, ToolFile

MOST_CACHED = 1 << 20


class Request(msgspec.Struct, kw_only=True):
    tool: str
    """With a `server`: the tool's name there, or empty to list them."""
    args: dict[str, Any] = {}
    server: Server | None = None
    vouched: list[str] = []
    """The server's tools that its file declares read-only."""
    declared: list[str] = []
    """The variables that the workflow sets itself."""
    cache: str | None = None

    @classmethod
    def to_server(cls, file: ToolFile, tool: str, args: dict[str, Any]) -> "Request":
        vouched = file.read_only if isinstance(file.read_only, list) else []
        return cls(tool=tool, args=args, server=file.mcp, vouched=vouched)


class Reply(msgspec.Struct, kw_only=True):
    result: Any = None
    cache: str | None = None
    wait: float = 0
    """Seconds for which the source asks to be left alone."""
    error: str | None = None
    exit_code: Exit = Exit.FAILED


class SourceError(Px0Error):
    def __init__(self, reply: Reply) -> None:
        super().__init__(reply.error)
        self.exit_code, self.wait = reply.exit_code, reply.wait


class Page(msgspec.Struct, array_like=True):
    """An answer that is kept, so that the next poll can ask only whether it has changed."""

    conditions: dict[str, str]
    content: Any
    next_url: str | None


class Visit(msgspec.Struct):
    """What a built-in tool is given beside its arguments, and what it leaves for the next poll."""

    state: str
    declared: list[str]
    earlier: dict[str, Page]
    pages: dict[str, Page] = {}
    wait: float = 0
