"""`daemon tick`: one pass of the loop, for an outside scheduler."""

import subprocess
import time
from contextlib import suppress

from px0 import chores, clock
from px0.daemon import presence
from px0.daemon.tick import Ticker
from px0.installers.cron import Cron
from px0.state import runs, ticks
from px0.store import Store

_PROBE_PATIENCE = 10.0


def tick_once(store: Store, *, wait: bool = False) -> list[str] | None:
    """Returns the lines that it logged; None if a daemon serves the store, and it did nothing."""
    if presence.find(store):
        return None
    lines: list[str] = []
    is_crons = Cron(store).is_enabled()
    ticker = Ticker(store, lines.append)
    try:
        ticker.tick()
        ticker.db.put("ticked_from_outside", True)
        if wait:
            _see_through(ticker, is_crons)
        elif ticker.chores.probing:
            # By the next outside tick the answers may be too old, and their fires would be held for ever.
            with suppress(subprocess.TimeoutExpired):
                ticker.chores.probing.wait(_PROBE_PATIENCE)
                ticker.tick(rescan=False, follow_up=True)
    finally:
        ticker.db.close()
    return lines


def _see_through(ticker: Ticker, is_crons: bool) -> None:
    began, is_last = time.monotonic(), False
    while not is_last:
        # Idle twice running: what ended during one tick may have left work for the next.
        was_busy = _is_busy(ticker)
        if was_busy:
            _wait_for_news(ticker, min(0.1 + (time.monotonic() - began) / 4, 10))
        if ticks.last_tick(ticker.db) is None or (is_crons and not Cron(ticker.store).is_enabled()):
            return  # px0 was uninstalled or stopped meanwhile.
        # The wait can last for hours, in which the files, the settings and the zone may change.
        ticker.tick(rescan=was_busy, follow_up=True)
        is_last = not was_busy and not _is_busy(ticker)


def _is_busy(ticker: Ticker) -> bool:
    return bool(ticker.launches.open or ticker.chores.going or _couriers(ticker))


def _couriers(ticker: Ticker) -> list[str]:
    return [name for name in chores.going(ticker.store) if name.startswith("courier")]


def _wait_for_news(ticker: Ticker, patience: float) -> None:
    """Not just any write to the state is news: two waiting ticks would wake each other without end."""

    def signs() -> object:
        ready = ticker.db.value("SELECT count(*) FROM sources WHERE ready")
        return ready, [chore.poll() for chore in ticker.chores.going], _couriers(ticker)

    before, began = signs(), time.monotonic()
    while (waited := time.monotonic() - began) < patience and signs() == before:
        if ticker.launches.open.keys() - {run.id for run in runs.active(ticker.db)}:
            return
        clock.pause(min(0.01 + waited / 10, 0.5))
