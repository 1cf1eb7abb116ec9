import asyncio
import json
import socket
import subprocess

import httpx

from px0 import extras
from px0.web import server, site
from tests.support.home import until


def test_a_browser_is_given_a_private_page_and_never_the_link(home):
    browser = home.write("browser", f'#!/bin/sh\necho "$@" > {home.path}/opened\n', 0o755)
    home.env["BROWSER"] = str(browser)
    with home.spawn("ui", "--port", "0", stdout=subprocess.PIPE, text=True) as process:
        page = until(lambda: home.read("opened").strip()).removeprefix("file://")
        process.send_signal(2)
        link = next(word for word in process.communicate()[0].split() if "#code=" in word)
    assert process.returncode == 0
    assert link.partition("#code=")[2] not in page
    assert link in home.read(page)
    assert (home.path / page).stat().st_mode & 0o077 == 0


def test_the_daemon_keeps_the_dashboard_and_ui_only_opens_it(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        home.config(f"web: {{enabled: true, bind: '127.0.0.1:{port}'}}")
        assert "cannot listen" in home.px0("ui", expect=5).stderr
        home.serve()
        until(lambda: "web: cannot listen" in home.log())
    until(lambda: "web: serving" in home.log())

    greeting = json.loads(home.px0("ui", "--json").stdout)
    assert greeting["url"] == f"http://127.0.0.1:{port}"
    with httpx.Client(base_url=greeting["url"], trust_env=False, timeout=60) as client:
        key = client.post("/session", json={"code": greeting["link"].partition("=")[2]}).json()["key"]
        assert client.post("/api/v1/daemon/stop", headers={"Authorization": f"Bearer {key}"}).is_success
    until(lambda: not home.processes(), what="the server to end with the daemon")
    until(lambda: site.find(home.store) is None)


def test_without_its_extra_mcp_answers_with_the_command_that_installs_it(home, monkeypatch):
    monkeypatch.setitem(extras.EXTRAS, "mcp", {"absent_module": "mcp>=2"})

    async def ask():
        async with (
            server._mcp(home.store) as app,
            httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client,
        ):
            return await client.post("http://127.0.0.1/mcp")

    answer = asyncio.run(ask())
    assert answer.status_code == 501
    assert "install 'mcp>=2'" in answer.json()["error"]
