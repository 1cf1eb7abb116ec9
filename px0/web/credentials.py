"""What lets someone in: the store's tokens, and the one-time links that open the page."""

import hashlib
import html
import secrets
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from px0.durations import MINUTE
from px0.files import write_atomically
from px0.locks import locked
from px0.store import Store

LINK_LIFE = 10 * MINUTE


class Token(StrEnum):
    """Each is a file of this name in the state's `web/`."""

    FULL = "token"
    CALENDAR = "calendar-token"


def path_of(store: Store, which: Token) -> Path:
    return store.state / "web" / which


def token(store: Store, which: Token = Token.FULL) -> str:
    """Read afresh each time, so that deleting its file revokes it at once."""
    path = path_of(store, which)
    with locked(store.locks / "web-tokens"):
        with suppress(FileNotFoundError):
            if path.stat().st_mode & 0o077 == 0 and (kept := path.read_text(errors="replace").strip()):
                return kept
            # It is empty, or others could read it.
            path.unlink()
        write_atomically(path, (made := secrets.token_hex(32)) + "\n")
        return made


def _link_file(store: Store, code: str) -> Path:
    return store.state / "web" / "links" / f"{hashlib.sha256(code.encode()).hexdigest()}.html"


def new_link(store: Store, url: str) -> tuple[str, Path]:
    """A link for one use, and a private page that forwards to it.

    A browser is given the page, since every user of the machine can read its arguments.
    """
    code = secrets.token_urlsafe(24)
    link, page = f"{url}/#code={code}", _link_file(store, code)
    for old in page.parent.glob("*.html"):
        with suppress(FileNotFoundError):
            if _has_expired(old):
                old.unlink()
    write_atomically(
        page, f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(link)}">\n'
    )
    return link, page


def redeem(store: Store, code: str) -> bool:
    """Of two who try at once, only one can remove the file."""
    page = _link_file(store, code)
    try:
        is_fresh = not _has_expired(page)
        page.unlink()
    except FileNotFoundError:
        return False
    return is_fresh


def _has_expired(page: Path) -> bool:
    return abs(time.time() - page.stat().st_mtime) > LINK_LIFE
