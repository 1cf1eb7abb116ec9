import json
import subprocess
import sys
from pathlib import Path

from px0.ops import tools

SERVER = [sys.executable, str(Path(__file__).with_name("tickets_server.py"))]


def test_a_server_on_stdio_is_a_source(home, watched):
    home.write("tools/desk.yaml", f"mcp: {{command: {json.dumps(SERVER)}}}")
    watched.define("{watch: {tool: desk.tickets, args: {prefix: T}, key: id}}", "env: {TICKETS: open}")
    home.write("open", "1")
    assert watched.poll() == []
    home.write("open", "1 2")
    assert watched.poll() == [{"id": "T2"}]


def test_a_server_at_a_url_lists_its_tools_and_only_read_only_ones_are_called(home):
    with subprocess.Popen([*SERVER, "http"], cwd=home.path, stdout=subprocess.PIPE) as server:
        try:
            file = f"mcp: {{url: 'http://127.0.0.1:{int(server.stdout.readline())}/mcp'}}\n"
            home.write("tools/desk.yaml", file)
            listed = [(t["name"], t["read_only"], t["args"]) for t in home.json("tools", "list")[-2:]]
            assert listed == [("desk.tickets", True, {"prefix": True}), ("desk.touch", False, {})]
            assert "read-only" in home.px0("tools", "call", "desk.touch", expect=5).stderr
            assert not (home.path / "touched").exists()
            home.write("tools/desk.yaml", file + "read_only: [touch]")
            assert home.json("tools", "call", "desk.touch") == ["done"]
        finally:
            server.kill()


def test_a_server_that_dies_is_listed_with_its_last_words_masked(home):
    home.write(
        "tools/desk.yaml", "mcp:\n  command: |\n    API_TOKEN=open-sesame\n    echo bad $API_TOKEN >&2"
    )
    with home.access() as access:
        assert "bad ********" in tools.list_tools(access)[-1].error
