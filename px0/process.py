"""Running one child under a time limit, written once for runs, polls, hooks and housekeeping."""

import errno
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from px0.errors import Px0Error
from px0.outlet import CHUNK, Outlet, Sink

TREE_VARIABLE = "PX0_TREE"
"""Marks a child's descendants, so that those which left its process group can still be found."""
_ENDERS = threading.Semaphore(8)
"""When hundreds of polls time out together, each would start an interpreter at once."""
_is_reaping = threading.Event()


class Ending(Enum):
    EXITED = auto()
    TIMED_OUT = auto()
    STOPPED = auto()


class Child:
    """A command in a session of its own, with its output on pipes. Safe to use from any thread."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        stdin: bytes | None = None,
    ) -> None:
        self.mark = os.urandom(8).hex()
        variables = dict(os.environ if env is None else env)
        variables[TREE_VARIABLE] = variables.get(TREE_VARIABLE, "") + self.mark
        try:
            self._popen = subprocess.Popen(
                argv,
                bufsize=0,
                stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=cwd,
                env=variables,
                start_new_session=True,
            )
        except OSError as error:
            raise Px0Error(_why_not_started(error, argv[0], cwd)) from None
        self.pid, self._started = self._popen.pid, time.monotonic()
        self._unsent = memoryview(stdin or b"")

    @property
    def exit_code(self) -> int:
        """Negative if a signal ended it."""
        return self._popen.wait()

    def wait(
        self,
        on_stdout: Sink,
        on_stderr: Sink,
        *,
        timeout: float | None = None,
        stop: int | None = None,
        on_quiet: Callable[[], object] | None = None,
    ) -> Ending:
        """Pass on output until it exits. Its whole tree is ended if `timeout` passes or `stop` is readable."""
        assert self._popen.stdout
        assert self._popen.stderr
        both = Outlet(self._popen.stdout, on_stdout), Outlet(self._popen.stderr, on_stderr)
        outlets = {outlet.pipe.fileno(): outlet for outlet in both}
        deadline = self._started + (float("inf") if timeout is None else timeout)
        try:
            ending = self._pump(self._popen, outlets, deadline, stop, on_quiet)
            if ending is not Ending.EXITED:
                self._end_tree(outlets)
            self._drain(outlets)
        except BaseException:
            self._end_tree({})
            raise
        finally:
            for outlet in both:
                outlet.close()
            if self._popen.stdin:
                self._popen.stdin.close()
        return ending

    def _pump(
        self,
        until: "subprocess.Popen[bytes]",
        outlets: dict[int, Outlet],
        deadline: float,
        stop: int | None = None,
        on_quiet: Callable[[], object] | None = None,
    ) -> Ending:
        waiting = select.poll()
        for descriptor in (*outlets, *(() if stop is None else (stop,))):
            waiting.register(descriptor, select.POLLIN)
        if self._popen.stdin and self._unsent:
            os.set_blocking(self._popen.stdin.fileno(), False)
            waiting.register(self._popen.stdin, select.POLLOUT)
        # An exit shows as the end of the pipes, unless they were closed early or a descendant has them.
        nap, longest_nap = 0.001, 1.0 if until is self._popen else 0.02
        while until.poll() is None:
            left = deadline - time.monotonic()
            if left <= 0:
                return Ending.TIMED_OUT
            ready = waiting.poll(min(left, max(nap, 0.05) if outlets else nap) * 1000)
            nap = 0.001 if ready else min(nap * 4, longest_nap)
            if not ready and on_quiet:
                on_quiet()
            for descriptor, _ in ready:
                if descriptor == stop:
                    return Ending.STOPPED
                if not (outlets[descriptor].forward() if descriptor in outlets else self._feed(descriptor)):
                    outlets.pop(descriptor, None)
                    waiting.unregister(descriptor)
        return Ending.EXITED

    def _feed(self, descriptor: int) -> bool:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent[:CHUNK]) :]
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent and self._popen.stdin:
            self._popen.stdin.close()
        return bool(self._unsent)

    def _end_tree(self, outlets: dict[int, Outlet]) -> None:
        with _ENDERS, suppress(OSError):
            ender = subprocess.Popen(ending_command(self.pid, self.mark), stdin=subprocess.DEVNULL)
            self._pump(ender, outlets, float("inf"))
        if self._popen.poll() is None:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
            self._popen.wait()

    def _drain(self, outlets: dict[int, Outlet]) -> None:
        for descriptor in list(outlets):
            os.set_blocking(descriptor, False)
            with suppress(BlockingIOError):
                # Bounded: no more than a full pipe can have been written before the exit.
                for _ in range(32):
                    if not outlets[descriptor].forward(may_skim=False):
                        del outlets[descriptor]
                        break
        for descriptor in outlets:
            # Something that the command left running has this pipe, and would die writing to a closed one.
            os.set_blocking(descriptor, True)
            with suppress(OSError):
                detach(["/bin/cat"], stdin=descriptor)


def _why_not_started(error: OSError, program: str, cwd: str | os.PathLike[str] | None) -> str:
    if cwd is not None and error.filename == cwd:
        return f"cannot work in {cwd}: {error.strerror}"
    if isinstance(error, FileNotFoundError) and "/" not in program:
        return f'cannot start "{program}": it is not on the PATH'
    if isinstance(error, FileNotFoundError) and os.path.exists(os.path.join(cwd or "", program)):
        return f'cannot start "{program}": its #! line names no program; it may have Windows line ends'
    if error.errno == errno.ENOEXEC:
        return f'cannot start "{program}": it is no program for this machine; a script needs a #! line'
    return f'cannot start "{program}": {error.strerror}'


def ending_command(pid: int, mark: str) -> list[str]:
    """The argv that ends a child's whole tree; a process of its own, as it needs more than the stdlib."""
    return [sys.executable, "-E", "-P", "-m", "px0.process_tree", str(pid), mark]


def signals_as_pipe(*more: signal.Signals) -> int:
    """From now on SIGTERM, SIGINT, SIGHUP and `more` only write their number to the returned pipe."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    # Whoever started this process may have had signals blocked, which a job must not inherit.
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, *more):
        signal.signal(number, lambda *_: None)
    return reader


def describe_exit(exit_code: int) -> str:
    if exit_code >= 0:
        return f"exited with code {exit_code}"
    return f"was killed by signal {-exit_code} ({signal.strsignal(-exit_code)})"


class Captured(NamedTuple):
    exit_code: int
    stdout: bytes
    stderr: str
    """Its last few kilobytes."""
    timed_out: bool

    @property
    def failure(self) -> str | None:
        """How it failed, with its last line of error; None if it did not."""
        if not self.timed_out and self.exit_code == 0:
            return None
        how = "timed out" if self.timed_out else describe_exit(self.exit_code)
        return ": ".join([how, *self.stderr.strip().splitlines()[-1:]])


def capture(
    argv: Sequence[str],
    *,
    timeout: float | None,
    env: Mapping[str, str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    stdin: bytes | None = None,
    limit: int = 16 << 20,
    stop: int | None = None,
    on_stdout: Sink | None = None,
    on_stderr: Sink | None = None,
) -> Captured:
    """Run a command to its end. Raises Px0Error if it cannot start, or prints more than `limit` bytes.

    The sinks also get its output, as it comes.
    """
    stdout, stderr = bytearray(), bytearray()

    def keep_stdout(chunk: bytes) -> None:
        stdout.extend(chunk)
        if len(stdout) > limit:
            raise Px0Error(f"the result is larger than the limit of {limit / (1 << 20):g} MiB")
        if on_stdout:
            on_stdout(chunk)

    def keep_stderr(chunk: bytes) -> None:
        stderr.extend(chunk)
        del stderr[:-8192]
        if on_stderr:
            on_stderr(chunk)

    child = Child(argv, env=env, cwd=cwd, stdin=stdin)
    ending = child.wait(keep_stdout, keep_stderr, timeout=timeout, stop=stop)
    return Captured(
        child.exit_code, bytes(stdout), stderr.decode(errors="replace"), ending is Ending.TIMED_OUT
    )


def detach(
    argv: Sequence[str], keep: Sequence[int] = (), stdin: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes]":
    """Start something that outlives the caller, holding none of its descriptors but `keep`."""
    null = subprocess.DEVNULL
    child = subprocess.Popen(
        argv, stdin=stdin, stdout=null, stderr=null, cwd="/", pass_fds=keep, start_new_session=True
    )
    let_go(child)
    return child


def keep_reaping() -> None:
    """For a server or a screen: it lives long, and waitpid(-1) would take statuses that its threads await."""
    _is_reaping.set()


def let_go(child: "subprocess.Popen[bytes]") -> None:
    """After `keep_reaping`, this child leaves no zombie though nobody waits for it."""
    if _is_reaping.is_set():
        threading.Thread(target=child.wait, daemon=True).start()
