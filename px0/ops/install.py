"""Giving a store a service that survives logout and reboot, and taking it away."""

import os
import shutil
import time
from collections.abc import Iterator

import msgspec

from px0 import __version__
from px0.clock import iso_or_none
from px0.daemon import lifecycle, polling, presence
from px0.errors import UnavailableError
from px0.files import make_folder
from px0.installers import backends, caveats, control, systemd
from px0.installers.cron import Cron
from px0.installers.cronimport.jobs import IMPORTED
from px0.installers.service import Backend, Installer, Service
from px0.locks import locked
from px0.ops.access import Access
from px0.phrasing import some_of
from px0.state import installation, runs, ticks
from px0.state.runs import Reason, Status
from px0.workflow import catalog


class Installed(msgspec.Struct):
    backend: Backend
    service: str
    place: str
    definition: str
    path: str
    """The PATH that runs get."""
    dry_run: bool
    notes: list[str]
    done: list[str] = []
    pid: int | None = None
    last_tick: str | None = None


def install(access: Access, *, fallback_cron: bool = False, dry_run: bool = False) -> Installed:
    backend = backends.best(fallback_cron=fallback_cron)
    return install_under(access, backend, os.environ.get("PATH", ""), dry_run=dry_run)


def install_under(access: Access, backend: Backend, path: str, *, dry_run: bool = False) -> Installed:
    """Install, start, and return once a tick has happened."""
    store = access.store
    installer, service = backends.INSTALLERS[backend](store), Service.from_here(store, path)
    definition = installer.define(service)
    # Read before anything is written, as a crontab that cannot be read must stop the whole install.
    is_changed = installer.read() != definition
    others = [other for other in backends.present(store) if other.backend is not backend]
    notes = list(caveats.of(backend, store, service, _enabled(access, dry_run)))
    report = Installed(backend, installer.name, installer.place, definition, service.path, dry_run, notes)
    if dry_run:
        notes += [f"The {other.backend} service would be removed." for other in others]
        return report

    make_folder(store.workflows)
    report.done += installer.write(definition) if is_changed else [f"No change to {installer.place}."]
    for other in others:
        report.done += _take_away(other)
    lang = os.environ.get("LANG")
    installation.write(store, {"backend": backend, "path": service.path, "lang": lang})
    report.done.append("Recorded this shell's PATH for runs.")
    if backend is Backend.SYSTEMD and not systemd.lingers():
        if systemd.linger():
            report.done.append("Turned lingering on, so that px0 runs while you are logged out.")
        else:
            notes.append(f"px0 stops when you log out, until you run: {systemd.linger_command()}")
    _start(installer, service, is_changed)
    daemon = presence.find(store)
    report.pid, report.last_tick = daemon.pid if daemon else None, iso_or_none(ticks.last_tick(access.db))
    return report


def _enabled(access: Access, dry_run: bool) -> Iterator[catalog.Entry]:
    # Asking the catalog would make a state where there is none, and a dry run makes nothing.
    if not dry_run or access.store.database.exists():
        access.refresh()
        yield from catalog.select(access.db, "enabled AND file IS NOT NULL ORDER BY id")


def _start(installer: Installer, service: Service, is_changed: bool) -> None:
    store, daemon = installer.store, presence.find(installer.store)
    if isinstance(installer, Cron):
        installer.start()
        installer.tick(service)
        return
    if is_changed or (daemon and daemon.version != __version__):
        control.stop(store, installer)
    control.start(store, installer)


def _take_away(installer: Installer) -> list[str]:
    try:
        installer.stop()
    except UnavailableError:
        # A manager that does not answer is not restarting anything either, and its file can still go.
        lifecycle.stop(installer.store)
    return installer.remove()


class Uninstalled(msgspec.Struct):
    backend: Backend | None
    """None if there was no service."""
    done: list[str]
    notes: list[str]


def uninstall(access: Access, *, edit_crontab: bool = False) -> Uninstalled:
    """The store and the history stay, and runs under way carry on."""
    store, cron = access.store, Cron(access.store)
    # A manager may still have a service loaded whose file is gone.
    present = backends.present(store) or list(filter(None, [backends.recorded(store)]))
    report = Uninstalled(present[0].backend if present else None, [], [])
    if edit_crontab and shutil.which("crontab"):
        report.done += cron.remove()
    was_running = presence.find(store) is not None
    for installer in present:
        if installer.backend is not Backend.CRON:
            report.done += _take_away(installer)
        elif not edit_crontab:
            report.notes.append(
                "px0's block is still in your crontab, and is now inert; "
                "`px0 daemon uninstall --edit-crontab` removes it."
            )
    control.stop(store, cron)
    if was_running:
        report.done.append("Stopped the daemon; runs under way carry on.")
    if present or was_running:
        _owe_nothing(access)
        installation.erase(store)
        report.done.append(f"Nothing fires, and nothing is owed, until px0 is back. {store.home} is kept.")
        access.refresh()
        if taken := catalog.select(access.db, "enabled AND file IS NOT NULL AND instr(source, ?)", IMPORTED):
            report.notes.append(
                f"These came from cron, and now run nowhere: {some_of([entry.id for entry in taken])}. To give "
                'them back, take "# px0 runs this as NAME:" off their lines with `crontab -e`.'
            )
    return report


def _owe_nothing(access: Access) -> None:
    db, now = access.db, time.time()
    with locked(access.store.locks / "tick"), db.transaction():
        ticks.owe_nothing(db)
        for entry in catalog.select(db, "id IN (SELECT workflow FROM sources)"):
            if entry.workflow:
                polling.track(db, entry.id, entry.workflow, now, is_live=False)
        for run in runs.open_runs(db):
            if run.is_held:
                runs.close(db, run.id, Status.SKIPPED, Reason.USER, "px0 was uninstalled", now)
