"""px0 as an MCP server."""
