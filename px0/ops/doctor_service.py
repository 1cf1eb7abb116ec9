"""The doctor's checks of the service and its ticks."""

import os
import shlex
import time
from collections.abc import Iterator
from functools import partial

from px0 import __version__
from px0.daemon import presence
from px0.durations import spell
from px0.installers import backends, caveats, cron, systemd
from px0.installers.service import Backend, this_program
from px0.ops import daemon
from px0.ops.access import Access
from px0.ops.findings import Finding, Health
from px0.ops.install import install_under
from px0.ops.status import is_ticking
from px0.state import installation, ticks


def install_command(backend: Backend) -> str:
    return "px0 daemon install" + (" --fallback-cron" if backend is Backend.CRON else "")


def service(access: Access) -> Iterator[Finding]:
    installer = backends.installed(access.store) or backends.recorded(access.store)
    if installer is None:
        # No fix: whether px0 gets a service, and under which manager, is for the user to say.
        health = Health.WARNING if is_ticking(access) else Health.FAILED
        yield Finding(
            health, "no service is installed, so px0 does not come back after a reboot", "px0 daemon install"
        )
        return
    record = installation.read(access.store)
    backend, path = installer.backend, record["path"] if record else os.environ.get("PATH", "")
    if installer.read() is None:
        fault = f"the {backend} service is gone from {installer.place}"
    elif not installer.runs(this_program()):
        fault = f"the service in {installer.place} runs another copy of px0, not {this_program()[0]}"
    elif record is None:
        fault = "the record of the install is lost, and with it the PATH for runs"
    else:
        fault = None
    if fault:
        yield Finding(
            Health.FAILED, fault, install_command(backend), partial(install_under, access, backend, path)
        )
    elif not installer.is_enabled():
        yield Finding(
            Health.FAILED,
            f"the {backend} service is stopped",
            "px0 daemon start",
            partial(daemon.start, access),
        )
    else:
        yield Finding(Health.OK, f"{backend} runs this program, from {installer.place}")
    if backend is Backend.SYSTEMD and not systemd.lingers():
        yield Finding(
            Health.WARNING,
            "lingering is off, so px0 stops when you log out",
            systemd.linger_command(),
            systemd.linger,
        )
    if backend is Backend.CRON and not cron.is_running():
        yield Finding(Health.FAILED, caveats.NO_CRON_DAEMON, "sudo service cron start")


def recent_ticks(access: Access) -> Iterator[Finding]:
    last, running = ticks.last_tick(access.db), presence.find(access.store)
    installer, restart = backends.installed(access.store), partial(daemon.restart, access)
    age = (
        f"the last tick was {spell(max(1, abs(time.time() - last)))} ago"
        if last
        else "px0 has not ticked here"
    )
    if running and running.version != __version__:
        message = f"the daemon is version {running.version}, and this program {__version__}"
        yield Finding(Health.FAILED, message, "px0 daemon restart", restart)
    elif is_ticking(access):
        yield Finding(Health.OK, age)
    elif running:
        yield Finding(Health.FAILED, f"the daemon is up, but {age}", "px0 daemon restart", restart)
    elif installer is None:
        yield Finding(Health.FAILED, f"nothing fires: {age}", "px0 daemon install")
    elif installer.backend is Backend.CRON and installer.is_enabled():
        by_hand = shlex.join([*this_program(), "daemon", "tick"])
        yield Finding(Health.FAILED, f"cron's ticks are not coming: {age}; try one by hand", by_hand)
    else:
        yield Finding(
            Health.FAILED, f"nothing fires: {age}", "px0 daemon start", partial(daemon.start, access)
        )
