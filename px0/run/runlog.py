"""A run's output on its way to disk: masked, capped, and never a reason for the job to fail."""

import os
import time
from collections import deque
from contextlib import suppress

from px0.files import open_private
from px0.masking import Masker
from px0.run.runfiles import Kept

CUT_MARK = b"\n[px0: cut "
_LONGEST_TAIL = 2 << 20
_TAIL_REFRESH = 2.0


class CappedFile:
    """The first part is written as it comes; the last part is kept in memory and rewritten now and then."""

    def __init__(self, path: str, limit: int, masker: Masker) -> None:
        self.path, self.masker = path, masker
        self.tail_limit = min(limit // 4, _LONGEST_TAIL)
        self.head_limit = limit - self.tail_limit - 200
        self.descriptor: int | None = None
        self.error: OSError | None = None
        self.head_size = self.tail_size = self.dropped = 0
        self.tail: deque[bytes] = deque()
        self.stale_since: float | None = None

    @property
    def is_full(self) -> bool:
        return self.head_size >= self.head_limit

    def add(self, chunk: bytes) -> None:
        """Until the file is full, the caller masks; after that only what is kept is searched for secrets."""
        if not self.is_full:
            head, chunk = chunk[: self.head_limit - self.head_size], chunk[self.head_limit - self.head_size :]
            self.head_size += self._write(head, self.head_size)
        if chunk:
            self.tail.append(chunk)
            self.tail_size += len(chunk)
            while self.tail_size - len(self.tail[0]) > self.tail_limit:
                oldest = len(self.tail.popleft())
                self.tail_size -= oldest
                self.dropped += oldest
            if self.stale_since is None:
                self.stale_since = time.monotonic()
            elif time.monotonic() - self.stale_since > _TAIL_REFRESH:
                self.flush()

    def flush(self) -> None:
        if self.stale_since is None:
            return
        self.stale_since = None
        tail = self.masker.content(b"".join(self.tail))
        if self.dropped or len(tail) > self.tail_limit:
            # The cut may fall inside a secret, whose rest would not be recognised.
            margin = max(map(len, self.masker.secrets), default=0) * 4
            kept = tail[max(margin, len(tail) - self.tail_limit) :]
            cut = self.dropped + len(tail) - len(kept)
            tail = CUT_MARK + b"%d bytes here, to stay within logs.max_file_size_mb]\n" % cut + kept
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


class Stream:
    """One of a job's two outputs, which goes to a file of its own, to the log, and perhaps to a terminal."""

    def __init__(self, own: CappedFile, log: CappedFile, echo: int | None) -> None:
        self.own, self.log, self.echo = own, log, echo
        self.undecided = b""

    def write(self, chunk: bytes) -> None:
        chunk, self.undecided = self.undecided + chunk, b""
        if self.echo is not None or not (self.own.is_full and self.log.is_full):
            chunk, self.undecided = self.own.masker.split(chunk)
        self._pass_on(chunk)

    def end(self) -> None:
        chunk, self.undecided = self.undecided, b""
        self._pass_on(chunk)
        self.own.flush()

    def _pass_on(self, chunk: bytes) -> None:
        self.own.add(chunk)
        self.log.add(chunk)
        try:
            while chunk and self.echo is not None:
                chunk = chunk[os.write(self.echo, chunk) :]
        except OSError:
            self.echo = None


class RunLog:
    def __init__(self, path: str, limit: int, masker: Masker, *, echo: bool) -> None:
        self.log, out, err = (
            CappedFile(path + kept, limit, masker) for kept in (Kept.LOG, Kept.STDOUT, Kept.STDERR)
        )
        self.stdout = Stream(out, self.log, 1 if echo else None)
        self.stderr = Stream(err, self.log, 2 if echo else None)
        self.files = (self.log, out, err)

    def say(self, message: str) -> None:
        """A line of px0's own between attempts."""
        self.stderr.write(f"[px0: {message}]\n".encode(errors="replace"))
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
