"""Reading a child's output so that it waits for px0 as little as it can."""

import fcntl
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from px0.clock import pause

Sink = Callable[[bytes], object]

CHUNK = 120 << 10
"""Below the size from which malloc maps fresh pages for each read."""
_WIDE_PIPE = 1 << 20
_TIME_TO_FILL = 0.0002


class Outlet:
    """One of a child's output pipes, and where its content goes."""

    def __init__(self, pipe: IO[bytes], sink: Sink) -> None:
        self.pipe, self._sink, self._passed = pipe, sink, 0
        self._relay: tuple[int, ...] = ()

    def forward(self) -> bool:
        """Pass on one chunk. Returns False at the pipe's end."""
        chunk = self._read()
        if not chunk:
            return False
        self._sink(chunk)
        before, self._passed = self._passed, self._passed + len(chunk)
        if before < _WIDE_PIPE <= self._passed:
            self._widen()
        elif self._relay and len(chunk) < CHUNK:
            # A reader that waits on the empty pipe makes the child pay for waking it, at every write.
            pause(_TIME_TO_FILL)
        return True

    def _read(self) -> bytes:
        if sys.platform == "linux" and self._relay:
            # A read keeps the child out of its pipe while it copies; a splice only moves the pages.
            reader, writer = self._relay
            return os.read(reader, os.splice(self.pipe.fileno(), writer, CHUNK))
        return os.read(self.pipe.fileno(), CHUNK)

    def _widen(self) -> None:
        """Only for a child that prints much, as a user's pipes share a quota."""
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(self.pipe, fcntl.F_SETPIPE_SZ, _WIDE_PIPE)
                self._relay = os.pipe()
                fcntl.fcntl(self._relay[0], fcntl.F_SETPIPE_SZ, CHUNK)

    def close(self) -> None:
        self.pipe.close()
        for descriptor in self._relay:
            os.close(descriptor)
