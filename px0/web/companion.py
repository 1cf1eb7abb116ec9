"""The server as the daemon keeps it, with `web.enabled`. It ends when its standard input does."""

import select
import sys

from px0 import chores, extras, journal
from px0.config import split_address
from px0.errors import Px0Error
from px0.ops.access import opened
from px0.store import Store
from px0.web.site import Site, listen

_RETRY_AFTER = 2.0


def _keep_serving(store: Store, _arguments: list[str]) -> None:
    if site := _await_site(store):
        from px0.web.server import serve

        if site.warning:
            journal.record(store, "web", site.warning)
        serve(
            site,
            ready=lambda: journal.record(store, "web", f"serving {site.url}"),
            until_end_of=sys.stdin.fileno(),
        )


def _await_site(store: Store) -> Site | None:
    """It waits for a busy port or a missing extra, and says so once; the daemon would restart it for ever."""
    with opened(store) as access:
        host, port = split_address(access.config.web.bind)
    said = ""
    while True:
        try:
            extras.require("web")
            return listen(store, host, port, with_daemon=True)
        except Px0Error as error:
            if said != str(error):
                journal.record(store, "web", said := str(error))
        if select.select([sys.stdin], [], [], _RETRY_AFTER)[0]:
            return None


if __name__ == "__main__":
    chores.main("web", _keep_serving)
