import json
import subprocess
from urllib.parse import urljoin

import httpx2
import pytest
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.home import PX0, until

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def request(number, method, params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def create_and_run(agent, workflow_id):
    assert "run_workflow" in agent.tools()
    agent.call("create_workflow", id=workflow_id, source="run: echo héllo")
    assert agent.call("run_workflow", id=workflow_id, wait_secs=60)["log_tail"] == "héllo\n"
    assert "no workflow" in agent.error("run_workflow", id="absent")


@pytest.fixture
def served(home):
    with home.spawn("ui", "--port", "0", "--json", stdout=subprocess.PIPE) as server:
        try:
            first = json.loads(server.stdout.readline())
            yield urljoin(first["url"], "/mcp"), {"Authorization": f"Bearer {first['token']}"}
        finally:
            server.kill()


def test_the_official_client_works_over_stdio_and_no_zombie_stays(home, connect):
    with connect(StdioServerParameters(command=PX0, args=["mcp"], env=home.env)) as agent:
        create_and_run(agent, "job")
        (server,) = [process for process in home.processes() if process.cmdline()[-1:] == ["mcp"]]
        until(lambda: not server.children())


def test_stdout_holds_only_protocol_and_the_end_of_stdin_ends_the_server_but_not_its_runs(home):
    home.workflow("noisy", "run: echo out; echo err >&2; cat; until [ -e go ]; do sleep 0.05; done")
    call = request(2, "tools/call", {"name": "run_workflow", "arguments": {"id": "noisy", "wait_secs": 300}})
    with home.spawn("mcp", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(json.dumps(request(1, "initialize", HELLO)), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "px0"
        for message in ({"jsonrpc": "2.0", "method": "notifications/initialized"}, call):
            print(json.dumps(message), file=server.stdin, flush=True)
        until(lambda: home.runs(status="running"))
        rest, _ = server.communicate(timeout=60)
    assert server.returncode == 0
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in rest.splitlines())
    home.write("go", "")
    until(lambda: home.runs(status="success"))


def test_the_official_client_works_over_http_with_the_handshake_and_without(served, connect):
    url, headers = served
    for mode in ("auto", "legacy"):
        transport = streamable_http_client(url, http_client=httpx2.AsyncClient(headers=headers, timeout=90))
        with connect(transport, mode=mode) as agent:
            create_and_run(agent, mode)


def test_a_foreign_host_or_origin_or_no_token_runs_nothing(home, served):
    url, headers = served
    home.workflow("job", "run: 'true'")
    call = request(1, "tools/call", {"name": "run_workflow", "arguments": {"id": "job"}})

    def status(sent):
        accept = {"Accept": "application/json, text/event-stream"}
        return httpx2.post(url, json=call, headers=accept | sent, timeout=90).status_code

    for sent in (
        {},
        {"Authorization": "Bearer wrong"},
        headers | {"Host": "other.example"},
        headers | {"Origin": "https://other.example"},
    ):
        assert status(sent) in (400, 401, 403, 421)
    assert home.runs() == []
    assert status(headers) == 200
    assert len(home.runs()) == 1
