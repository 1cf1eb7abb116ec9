"""The daemon's end of the doorbell. Signals are heard as rings too."""

import os
import select
import signal

from px0 import doorbell
from px0.doorbell import Ring
from px0.files import make_folder
from px0.process import signals_as_pipe
from px0.store import Store


class Bell:
    def __init__(self, store: Store) -> None:
        self._path = doorbell.path_of(store)
        self._pipe, self._signals = self._hang(), signals_as_pipe()
        self.stop_asked: str | None = None
        """How, in words for the log."""

    def _hang(self) -> int:
        make_folder(self._path.parent)
        self._path.unlink(missing_ok=True)
        os.mkfifo(self._path, 0o600)
        return os.open(self._path, os.O_RDWR | os.O_NONBLOCK)

    def hang_again(self) -> None:
        self._pipe, old = self._hang(), self._pipe
        os.close(old)

    def listen(self, timeout: float) -> bytes:
        """The values of the rings heard; it returns at the first."""
        readable, _, _ = select.select([self._pipe, self._signals], [], [], max(timeout, 0))
        rings = os.read(self._pipe, 1 << 16) if self._pipe in readable else b""
        for number in os.read(self._signals, 64) if self._signals in readable else b"":
            if number == signal.SIGHUP:
                rings += Ring.FILES.value
            else:
                self.stop_asked = f"on {signal.Signals(number).name}"
        if Ring.STOP.value in rings:
            self.stop_asked = "on request"
        return rings
