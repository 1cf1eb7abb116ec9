"""What a user should know of the service that a store is about to get."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from px0.config import load_config
from px0.durations import MINUTE, seconds
from px0.errors import Px0Error
from px0.installers import cron
from px0.installers.service import Backend, Service
from px0.phrasing import some_of
from px0.store import Store
from px0.triggers.cron import parse
from px0.workflow.catalog import Entry
from px0.workflow.model import Trigger
from px0.yamlfile.kinds import listed

NO_CRON_DAEMON = "no cron daemon seems to be running, and nothing fires without one"


def of(backend: Backend, store: Store, service: Service, enabled: Iterable[Entry]) -> Iterator[str]:
    if backend is Backend.CRON:
        yield from _of_cron(store, enabled)
    elif backend is Backend.LAUNCHD:
        yield "launchd runs px0 while you are logged in; what falls due in between is caught up at login."
        guarded = [Path.home() / name for name in ("Desktop", "Documents", "Downloads")]
        for path in (store.home, Path(service.program[0])):
            if any(map(path.is_relative_to, guarded)):
                yield f"macOS keeps services out of {path}; move it, or give Python Full Disk Access."
    zone = os.environ.get("TZ", "").lstrip(":")
    if zone and not any(
        name.endswith(zone) for name in ("/etc/localtime", os.path.realpath("/etc/localtime"))
    ):
        yield (
            f"This shell has TZ={zone}, but the service follows the machine's zone; "
            "set trigger.timezone where that matters."
        )


def _of_cron(store: Store, enabled: Iterable[Entry]) -> Iterator[str]:
    wanting = [entry.id for entry in enabled if entry.workflow and _is_under_a_minute(entry.workflow.trigger)]
    with suppress(Px0Error):
        if load_config(store).web.enabled:
            wanting.insert(0, "web.enabled")
    yield (
        "Cron ticks once a minute. Schedules under a minute need a resident daemon (`px0 daemon start`)"
        + (f"; here these do: {some_of(wanting)}." if wanting else ".")
    )
    if not cron.is_running():
        yield f"{NO_CRON_DAEMON.capitalize()}; start the system's cron service."


def _is_under_a_minute(trigger: Trigger) -> bool:
    intervals = filter(None, (trigger.every, trigger.watch and trigger.watch.every))
    with_seconds = (schedule for schedule in listed(trigger.schedule) if len(schedule.split()) > 5)
    return (
        any(seconds(interval) < MINUTE for interval in intervals)
        or any(parse(schedule).seconds.numbers != (0,) for schedule in with_seconds)
        or any(part in (trigger.rrule or "") for part in ("FREQ=SECONDLY", "BYSECOND"))
    )
