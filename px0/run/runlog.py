"""A run's output on its way to disk: masked, capped, and never a reason for the job to fail."""

import os
import time
from collections import deque
from contextlib import suppress

from px0.files import open_private
from px0.masking import Masker
from px0.outlet import LossySink
from px0.run.runfiles import Kept

CUT_MARK = b"\n[px0: cut "
_LONGEST_TAIL = 2 << 20
_TAIL_REFRESH = 2.0


class CappedFile:
    """The first part is written as it comes; the last part is kept in memory and rewritten now and then."""

    def __init__(self, path: str, limit: int) -> None:
        self.path = path
        self.tail_limit = min(limit // 4, _LONGEST_TAIL)
        self.head_limit = limit - self.tail_limit - 200
        self.descriptor: int | None = None
        self.error: OSError | None = None
        self.head_size = self.tail_size = self.dropped = 0
        self.tail: deque[bytes] = deque()
        self.stale_since: float | None = None

    def add(self, chunk: bytes) -> None:
        if (room := self.head_limit - self.head_size) > 0:
            head, chunk = chunk[:room], chunk[room:]
            self.head_size += self._write(head, self.head_size)
        if chunk:
            self.tail.append(chunk)
            self.tail_size += len(chunk)
            while self.tail_size - len(self.tail[0]) > self.tail_limit:
                oldest = len(self.tail.popleft())
                self.tail_size -= oldest
                self.dropped += oldest
            self._note_change()

    def skip(self, count: int) -> None:
        """What came before a gap is no longer the last part."""
        self.dropped += self.tail_size + count
        self.tail_size = 0
        self.tail.clear()
        self._note_change()

    def _note_change(self) -> None:
        if self.stale_since is None:
            self.stale_since = time.monotonic()
        elif time.monotonic() - self.stale_since > _TAIL_REFRESH:
            self.flush()

    def flush(self) -> None:
        if self.stale_since is None:
            return
        self.stale_since = None
        tail = b"".join(self.tail)[-self.tail_limit :]
        if cut := self.dropped + self.tail_size - len(tail):
            tail = CUT_MARK + b"%d bytes here, to stay within logs.max_file_size_mb]\n" % cut + tail
        written = self._write(tail, self.head_size)
        if self.descriptor is not None:
            with suppress(OSError):
                os.ftruncate(self.descriptor, self.head_size + written)

    def _write(self, content: bytes, offset: int) -> int:
        try:
            if content and self.descriptor is None:
                self.descriptor = open_private(self.path, os.O_WRONLY)
            written = 0
            while written < len(content) and self.descriptor is not None:
                written += os.pwrite(self.descriptor, content[written:], offset + written)
        except OSError as error:
            self.error = error
            return 0
        return written

    def restart(self) -> None:
        self.head_size = self.tail_size = self.dropped = 0
        self.tail.clear()
        self.stale_since = None
        if self.descriptor is not None:
            with suppress(OSError):
                os.ftruncate(self.descriptor, 0)


class Stream(LossySink):
    """One of a job's two outputs, which goes to a file of its own, to the log, and perhaps to a terminal."""

    def __init__(self, own: CappedFile, log: CappedFile, masker: Masker, echo: int | None) -> None:
        self.own, self.log, self.masker, self.echo = own, log, masker, echo
        self.undecided = b""
        self.is_torn = False
        self.other = self
        self.in_a_row = 0
        """Bytes since the other stream's last."""

    def __call__(self, chunk: bytes) -> None:
        chunk, self.undecided = self.masker.split(self.undecided + chunk)
        if self.is_torn:
            # The gap may have ended inside a secret, whose rest would not be recognised.
            rest = chunk[max(map(len, self.masker.secrets), default=0) * 4 :]
            for file in (self.own, self.log):
                file.dropped += len(chunk) - len(rest)
            chunk, self.is_torn = rest, not rest
        self._pass_on(chunk)

    @property
    def is_dropping(self) -> bool:
        """Not while the log's last part holds anything of the other stream's, which a gap would take."""
        return self.echo is None and self.own.dropped > 0 and self.in_a_row > self.log.tail_limit

    def skip(self, count: int) -> None:
        for file in (self.own, self.log):
            file.skip(len(self.undecided) + count)
        self.undecided, self.is_torn = b"", True

    def end(self) -> None:
        chunk, self.undecided, self.is_torn = self.undecided, b"", False
        self._pass_on(chunk)
        self.own.flush()

    def _pass_on(self, chunk: bytes) -> None:
        self.in_a_row, self.other.in_a_row = self.in_a_row + len(chunk), 0
        self.own.add(chunk)
        self.log.add(chunk)
        try:
            while chunk and self.echo is not None:
                chunk = chunk[os.write(self.echo, chunk) :]
        except OSError:
            self.echo = None


class RunLog:
    def __init__(self, path: str, limit: int, masker: Masker, *, echo: bool) -> None:
        self.log, out, err = (CappedFile(path + kept, limit) for kept in (Kept.LOG, Kept.STDOUT, Kept.STDERR))
        self.stdout = Stream(out, self.log, masker, 1 if echo else None)
        self.stderr = Stream(err, self.log, masker, 2 if echo else None)
        self.stdout.other, self.stderr.other = self.stderr, self.stdout
        self.files = (self.log, out, err)

    def say(self, message: str) -> None:
        """A line of px0's own between attempts."""
        self.stderr(f"[px0: {message}]\n".encode(errors="replace"))
        self.end_attempt()

    def begin_attempt(self) -> None:
        """The log keeps every attempt; the other two files only the last."""
        self.stdout.own.restart()
        self.stderr.own.restart()

    def flush(self) -> None:
        for file in self.files:
            file.flush()

    def end_attempt(self) -> None:
        self.stdout.end()
        self.stderr.end()
        self.log.flush()

    @property
    def error(self) -> OSError | None:
        return next((file.error for file in self.files if file.error), None)
