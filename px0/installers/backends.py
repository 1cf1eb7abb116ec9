"""Which service manager a store gets, and which it has."""

import os
import platform
import shutil
from contextlib import suppress

from px0.daemon import presence
from px0.errors import Px0Error, UnavailableError
from px0.installers import launchd, systemd
from px0.installers.cron import Cron
from px0.installers.service import Backend, Installer, this_program
from px0.state import installation
from px0.store import Store

INSTALLERS: dict[Backend, type[Installer]] = {
    Backend.LAUNCHD: launchd.Launchd,
    Backend.SYSTEMD: systemd.Systemd,
    Backend.CRON: Cron,
}


def best(*, fallback_cron: bool = False) -> Backend:
    if not fallback_cron and platform.system() == "Darwin":
        if not launchd.answers():
            raise UnavailableError(
                "launchd runs agents only for a user who is logged in at the screen; log in there, "
                "or use `px0 daemon install --fallback-cron`"
            )
        return Backend.LAUNCHD
    if not fallback_cron and systemd.answers():
        return Backend.SYSTEMD
    if not shutil.which("crontab"):
        raise UnavailableError(
            "there is no `crontab` command"
            + ("" if fallback_cron else ", and no systemd user manager answers")
            + "; install cron, or have a supervisor of your own run `px0 daemon serve`"
        )
    return Backend.CRON


def present(store: Store) -> list[Installer]:
    """The managers that have this store's service: one at most, unless an install was cut short.

    A unit or plist speaks for itself. A crontab block stays after an uninstall, so there px0's own files do.
    """
    found: list[Installer] = [one for one in (launchd.Launchd(store), systemd.Systemd(store)) if one.read()]
    cron = Cron(store)
    return [cron, *found] if cron.is_enabled() or isinstance(recorded(store), Cron) else found


def installed(store: Store) -> Installer | None:
    return next(iter(present(store)), None)


def recorded(store: Store) -> Installer | None:
    """The manager of the last install, even if the service has since been deleted by hand."""
    record = installation.read(store)
    return INSTALLERS[Backend(record["backend"])](store) if record else None


def _is_served_by_this_program(store: Store) -> bool:
    import psutil

    with suppress(Px0Error, OSError, psutil.Error):
        if installer := installed(store):
            return installer.runs(this_program())
        if daemon := presence.find(store):
            return psutil.Process(daemon.pid).cmdline()[:1] == this_program()[:1]
    return False


def _print_stores() -> None:
    """For install.sh: the stores, one a line, whose service or daemon runs this copy of px0."""
    current = Store.locate()
    homes = {str(current.home)}
    for kind in INSTALLERS.values():
        with suppress(Px0Error):
            homes.update(kind(current).stores())
    for home in sorted(homes):
        os.environ["PX0_HOME"] = home
        if _is_served_by_this_program(Store.locate()):
            print(home)


if __name__ == "__main__":
    _print_stores()
