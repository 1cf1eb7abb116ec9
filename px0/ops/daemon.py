"""Starting, stopping and looking at the daemon."""

import os
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from px0 import __version__, clock
from px0.clock import iso_or_none
from px0.daemon import presence
from px0.errors import NotFoundError
from px0.installers import backends, control
from px0.installers.service import Backend
from px0.ops import workflows
from px0.ops.access import Access
from px0.ops.logs import last_lines
from px0.ops.status import is_ticking
from px0.state import ticks


class WorkflowFires(msgspec.Struct):
    id: str
    last_fire: str | None
    next_fire: str | None


class DaemonStatus(msgspec.Struct):
    running: bool
    """Under cron, where no process stays, this is whether the ticks are coming."""
    pid: int | None
    uptime_secs: int | None
    version: str
    backend: Backend | None
    enabled: bool
    """Whether a service manager keeps it going: false after `stop`."""
    last_tick: str | None
    workflows: list[WorkflowFires]


def status(access: Access) -> DaemonStatus:
    daemon, installer = presence.find(access.store), backends.installed(access.store)
    backend = installer.backend if installer else None
    enabled = installer is not None and installer.is_enabled()
    rows = [
        row for row in workflows.list_workflows(access) if row.state is not workflows.WorkflowState.ARCHIVED
    ]
    return DaemonStatus(
        running=daemon is not None or (backend is Backend.CRON and enabled and is_ticking(access)),
        pid=daemon.pid if daemon else None,
        uptime_secs=int(clock.uptime() - daemon.started) if daemon else None,
        version=daemon.version if daemon else __version__,
        backend=backend,
        enabled=enabled,
        last_tick=iso_or_none(ticks.last_tick(access.db)),
        workflows=[WorkflowFires(row.id, row.last_fire, row.next_fire) for row in rows],
    )


class DaemonChange(msgspec.Struct):
    running: bool
    pid: int | None
    message: str


def _outcome(access: Access, message: str) -> DaemonChange:
    daemon = presence.find(access.store)
    return DaemonChange(daemon is not None, daemon.pid if daemon else None, message)


def start(access: Access) -> DaemonChange:
    was_running = presence.find(access.store)
    control.start(access.store, backends.installed(access.store))
    is_same = was_running == presence.find(access.store)
    return _outcome(access, "The daemon is running already" if is_same else "The daemon is running")


def stop(access: Access) -> DaemonChange:
    installer = backends.installed(access.store)
    was_active = presence.find(access.store) or (installer and installer.is_enabled())
    control.stop(access.store, installer)
    if not was_active:
        raise NotFoundError("the daemon is not running")
    until = " until `px0 daemon start`" if installer else ""
    return _outcome(access, f"The daemon has stopped{until}; runs under way carry on")


def restart(access: Access) -> DaemonChange:
    installer = backends.installed(access.store)
    if installer and installer.backend is Backend.CRON and not presence.find(access.store):
        installer.start()
        return DaemonChange(True, None, "Cron starts px0 afresh each minute")
    with suppress(NotFoundError):
        stop(access)
    return start(access)


def read_log(access: Access, lines: int, *, follow: bool = False) -> Iterator[bytes]:
    path, content = access.store.daemon_log, b""
    with suppress(FileNotFoundError):
        content = path.with_name(f"{path.name}.1").read_bytes()
    position = (0, 0)
    while True:
        with suppress(FileNotFoundError), open(path, "rb") as file:
            inode = os.fstat(file.fileno()).st_ino
            file.seek(position[1] if inode == position[0] else 0)
            content += file.read()
            is_first, position = position == (0, 0), (inode, file.tell())
            content = last_lines(content, lines) if is_first else content
        yield content
        if not follow:
            return
        content = b""
        clock.pause(0.2)
