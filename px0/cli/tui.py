"""The `tui` command."""

import sys

import typer

from px0 import extras
from px0.errors import UsageError
from px0.store import Store


def tui() -> None:
    """Watch and drive workflows, runs and live logs in the terminal."""
    extras.require("tui")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("the TUI needs a terminal; in a script, use `px0 status` or `px0 workflows list`")
    from px0.tui.app import Px0App

    app = Px0App(Store.locate())
    app.run()
    raise typer.Exit(app.return_code or 0)
