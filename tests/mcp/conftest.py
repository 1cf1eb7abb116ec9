import json
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from px0.mcp.server import build


class Agent:
    """The official client, called without await."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def result(self, tool, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@pytest.fixture
def connect():
    @contextmanager
    def connected(server, **options):
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(server, **options)) as client,
        ):
            yield Agent(portal, client)

    return connected


@pytest.fixture
def agent(home, connect):
    with connect(build(home.store)) as connected:
        yield connected
