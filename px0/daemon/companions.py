"""Long-lived processes that live and die with the daemon, so that the loop itself stays small."""

import subprocess
import time
from typing import NamedTuple

from px0.store import Store

_RESTART_AFTER = 10.0


class _Companion(NamedTuple):
    process: "subprocess.Popen[bytes]"
    setting: str
    started: float


class Companions:
    """Each is a module run by `Store.command`, which must exit when its standard input ends."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._kept: dict[str, _Companion] = {}

    def keep(self, wanted: dict[str, str]) -> None:
        """`wanted` maps a module to its settings; it is restarted when they change, or if it has died."""
        for module, (process, setting, started) in list(self._kept.items()):
            has_died = process.poll() is not None and time.monotonic() - started > _RESTART_AFTER
            if has_died or wanted.get(module) != setting:
                if process.stdin:
                    process.stdin.close()
                del self._kept[module]
        for module in wanted.keys() - self._kept.keys():
            null = subprocess.DEVNULL
            process = subprocess.Popen(
                self.store.command(module), stdin=subprocess.PIPE, stdout=null, stderr=null, cwd="/"
            )
            self._kept[module] = _Companion(process, wanted[module], time.monotonic())
