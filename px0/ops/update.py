"""Installing a newer px0 from where this copy came from."""

import os
import sys
import tempfile
import time

import msgspec

from px0 import __version__, extras
from px0.config import load_config
from px0.daemon import presence
from px0.durations import MINUTE
from px0.errors import Px0Error, RefusedError
from px0.locks import locked
from px0.nightly import releases, update_check
from px0.nightly.releases import DISTRIBUTION, Origin, Release, without_login
from px0.ops.access import Access
from px0.process import capture
from px0.store import Store


class Update(msgspec.Struct):
    current: str
    """The version before this operation."""
    latest: str
    updated: bool
    restarted: bool
    message: str


def update(access: Access, *, check_only: bool = False) -> Update:
    """After an update, this process's own modules are out of date: it should import nothing more, and end."""
    store = access.store
    origin = releases.origin_of(load_config(store))
    if origin is None:
        raise RefusedError(
            f"there is no place to update from: {releases.NO_ORIGIN}; "
            "set it, or install the newer px0 the way you did this one"
        )
    newer = update_check.look(access.db, origin, time.time())
    if newer is None:
        return Update(__version__, __version__, False, False, f"px0 {__version__} is the newest.")
    latest = str(newer.version)
    if check_only:
        return Update(__version__, latest, False, False, f"px0 {latest} is out; run `px0 update`.")
    with locked(store.locks / "update"):
        _install(origin, newer)
        installed = _new_px0(store, "--version").removeprefix("px0 ")
        if installed == __version__:
            raise Px0Error(f"release {latest} was installed, but px0 still says that it is {installed}")
        if was_serving := presence.find(store) is not None:
            _new_px0(store, "daemon", "restart")
    restarted = " The daemon is restarted; runs under way carry on." if was_serving else ""
    return Update(
        __version__, latest, True, was_serving, f"Updated px0 {__version__} to {installed}.{restarted}"
    )


def _install(origin: Origin, release: Release) -> None:
    wanted = ",".join(extra for extra in extras.EXTRAS if not extras.missing(extra))
    with tempfile.TemporaryDirectory() as folder:
        # With a URL beside it, the name is never looked up on an index.
        requirement = f"{DISTRIBUTION}{f'[{wanted}]' if wanted else ''} @ {origin.fetch(release, folder)}"
        answer = capture(
            ["/bin/sh", "-c", extras.install_command([requirement])], timeout=30 * MINUTE, cwd=folder
        )
    if answer.failure:
        last_words = "\n".join(answer.stderr.strip().splitlines()[-10:]) or answer.failure
        raise Px0Error(without_login(f"px0 {release.version} could not be installed:\n{last_words}"))


def _new_px0(store: Store, *arguments: str) -> str:
    env = os.environ | {"PX0_HOME": str(store.home)}
    answer = capture(
        [sys.executable, "-E", "-P", "-m", "px0", *arguments], timeout=2 * MINUTE, env=env, cwd="/"
    )
    if answer.failure:
        raise Px0Error(f"the update is installed, but `px0 {' '.join(arguments)}` {answer.failure}")
    return answer.stdout.decode().strip()
