"""`px0 ui`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from px0.cli import output
from px0.cli.output import Json
from px0.store import Store


def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="In place of that in web.bind; 0 takes a free one.")
    ] = None,
    browser: Annotated[
        bool, typer.Option("--open/--no-open", " /--no-browser", help="Open the dashboard in a browser.")
    ] = True,
    as_json: Json = False,
) -> None:
    """Serve the dashboard, the REST API and MCP, and open the dashboard.

    If the store is being served already, this only opens it, by a new one-time link.
    """
    from px0 import extras
    from px0.config import split_address
    from px0.ops.access import opened
    from px0.web import site as sites

    extras.require("web")
    with opened() as access:
        store, (host, usual_port) = access.store, split_address(access.config.web.bind)
    url = sites.find(store)
    if url and (port is None or url.endswith(f":{port}")):
        _introduce(store, url, "px0 is serving already", browser, as_json)
        return
    site = sites.listen(store, host, usual_port if port is None else port)
    if site.warning:
        output.warn(f"px0: {site.warning}")
    from px0.web.server import serve

    serve(site, ready=lambda: _introduce(store, site.url, "px0 is serving until Ctrl-C", browser, as_json))


def _introduce(store: Store, url: str, headline: str, browser: bool, as_json: bool) -> None:
    from px0.web import credentials

    link, page = credentials.new_link(store, url)
    token = credentials.token(store)
    if as_json:
        calendar = f"{url}/calendar.ics?token={credentials.token(store, credentials.Token.CALENDAR)}"
        output.print_json({"url": url, "token": token, "link": link, "calendar": calendar})
        return
    output.say(f"{headline}, at {url}\nThis link signs a browser in, once:\n  {link}")
    output.say(f"The token for scripts is in {credentials.path_of(store, credentials.Token.FULL)}")
    sys.stdout.flush()
    if browser and (
        sys.platform == "darwin" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}
    ):
        _open(page)


def _open(page: Path) -> None:
    """In a process of its own, since some browsers' commands return only when their window closes."""
    from px0.process import detach

    detach([sys.executable, "-I", "-m", "webbrowser", "-t", page.as_uri()])
