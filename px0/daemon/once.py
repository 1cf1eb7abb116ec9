"""`daemon tick`: one pass of the loop, for an outside scheduler."""

import time

from px0 import chores, clock
from px0.daemon import presence
from px0.daemon.tick import Ticker
from px0.installers.cron import Cron
from px0.state import ticks
from px0.store import Store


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
        began, is_last = time.monotonic(), not wait
        while not is_last:
            # Idle twice running: what ended during one tick may have left work for the next.
            was_busy = _is_busy(ticker)
            if was_busy:
                _wait_for_news(ticker, min(0.1 + (time.monotonic() - began) / 4, 10))
            if ticks.last_tick(ticker.db) is None or (is_crons and not Cron(store).is_enabled()):
                break  # px0 was uninstalled or stopped meanwhile.
            ticker.tick(rescan=False, follow_up=True)
            is_last = not was_busy and not _is_busy(ticker)
    finally:
        ticker.db.close()
    return lines


def _is_busy(ticker: Ticker) -> bool:
    return bool(ticker.launched or ticker.chores or _couriers(ticker))


def _couriers(ticker: Ticker) -> list[str]:
    return [name for name in chores.going(ticker.store) if name.startswith("courier")]


def _wait_for_news(ticker: Ticker, patience: float) -> None:
    def signs() -> object:
        return (
            ticker.db.value("PRAGMA data_version"),
            [chore.poll() for chore in ticker.chores],
            _couriers(ticker),
        )

    before, began = signs(), time.monotonic()
    while signs() == before and (waited := time.monotonic() - began) < patience:
        clock.pause(min(0.01 + waited / 10, 0.5))
