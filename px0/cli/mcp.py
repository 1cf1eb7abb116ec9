"""The `mcp` command."""

from px0 import extras
from px0.store import Store


def mcp() -> None:
    """Serve workflows, runs and the brain to an agent, by MCP on stdin and stdout."""
    extras.require("mcp")
    import asyncio
    import signal

    from px0.mcp.server import serve_stdio

    # The thread that reads stdin cannot be cancelled, so an orderly Ctrl-C would wait for one more line.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve_stdio(Store.locate()))
