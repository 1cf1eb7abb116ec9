"""Starting and stopping a store's daemon, through its service manager if it has one."""

import time

from px0 import clock, doorbell
from px0.daemon import lifecycle, presence
from px0.errors import UnavailableError
from px0.installers.service import Backend, Installer
from px0.state import ticks
from px0.store import Store

_TO_APPEAR = 6.0
"""Just over the time after which systemd starts a failed unit again."""
_TO_TICK = 300.0
"""A first tick reads every workflow, and there may be tens of thousands."""


def start(store: Store, installer: Installer | None) -> None:
    """Returns once a daemon has ticked. Cron has no daemon of its own to give, so one is started beside it."""
    if installer is None or installer.backend is Backend.CRON:
        if installer:
            installer.start()
        if not presence.find(store):
            lifecycle.start(store)
        return
    if not installer.is_enabled():
        # One that was started by hand has the lock that the service needs.
        lifecycle.stop(store)
    before = ticks.marked_generation(store)
    installer.start()
    _await_tick(installer, before)


def _await_tick(installer: Installer, before: tuple[int, str]) -> None:
    store, began = installer.store, time.monotonic()
    while not (daemon := presence.find(store)) or ticks.marked_generation(store) == before:
        waited = time.monotonic() - began
        if waited > _TO_TICK or (waited > _TO_APPEAR and not daemon and not installer.has_process()):
            remedy = "logs` to see why" if daemon else "serve` to see why, or install with --fallback-cron"
            raise UnavailableError(
                f"{installer.backend} took {installer.place}, but no tick followed; run `px0 daemon {remedy}"
            )
        doorbell.ring(store)
        clock.pause(0.1)


def stop(store: Store, installer: Installer | None) -> None:
    if installer:
        installer.stop()
    lifecycle.stop(store)
