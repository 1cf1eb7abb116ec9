"""Reading a child's output so that it waits for px0 as little as it can."""

import fcntl
import os
import sys
import termios
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from px0.clock import pause

Sink = Callable[[bytes], object]

CHUNK = 120 << 10
"""Below the size from which malloc maps fresh pages for each read."""
_WIDE_PIPE = 1 << 20
_TIME_TO_FILL = 0.0002
_FLOOD = 32 << 10
"""Printed in the time to fill: over 100 MB a second."""
_END_OF_A_FLOOD = 256 << 10


class LossySink(ABC):
    """A sink that keeps only the start and the end, so that the middle of a flood need not be read."""

    @abstractmethod
    def __call__(self, chunk: bytes) -> None: ...

    @property
    @abstractmethod
    def is_dropping(self) -> bool: ...

    @abstractmethod
    def skip(self, count: int) -> None:
        """So many bytes came before the next chunk, and were not read."""


class Outlet:
    """One of a child's output pipes, and where its content goes."""

    def __init__(self, pipe: IO[bytes], sink: Sink) -> None:
        self.pipe, self._sink, self._passed = pipe, sink, 0
        self._null: int | None = None
        """Open once the pipe is wide."""

    def forward(self, *, may_skim: bool = True) -> bool:
        """Pass on one chunk. Returns False at the pipe's end."""
        if may_skim and self._skim():
            return True
        chunk = os.read(self.pipe.fileno(), CHUNK)
        if not chunk:
            return False
        self._sink(chunk)
        before, self._passed = self._passed, self._passed + len(chunk)
        if before < _WIDE_PIPE <= self._passed:
            self._widen()
        elif self._null is not None and len(chunk) < CHUNK:
            # A reader that waits on the empty pipe makes the child pay for waking it, at every write.
            pause(_TIME_TO_FILL)
        return True

    def _skim(self) -> bool:
        """Whether a flood goes on. Its newest part is left in the pipe, as that may be its end."""
        if self._null is None or not (isinstance(self._sink, LossySink) and self._sink.is_dropping):
            return False
        before = self._unread()
        pause(_TIME_TO_FILL)
        unread = self._unread()
        if unread - before < _FLOOD and unread < _WIDE_PIPE // 2:
            return False
        if sys.platform == "linux" and unread > _END_OF_A_FLOOD:
            self._sink.skip(os.splice(self.pipe.fileno(), self._null, unread - _END_OF_A_FLOOD))
        return True

    def _unread(self) -> int:
        return int.from_bytes(fcntl.ioctl(self.pipe, termios.FIONREAD, bytes(4)), sys.byteorder)

    def _widen(self) -> None:
        """Only for a child that prints much, as a user's pipes share a quota."""
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(self.pipe, fcntl.F_SETPIPE_SZ, _WIDE_PIPE)
                self._null = os.open(os.devnull, os.O_WRONLY)

    def close(self) -> None:
        self.pipe.close()
        if self._null is not None:
            os.close(self._null)
