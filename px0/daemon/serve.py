"""The daemon's process: `daemon serve` in the foreground, and what `daemon start` detaches."""

import io
import os
import sqlite3
import sys
from contextlib import suppress

from px0 import journal
from px0.daemon.loop import Loop
from px0.daemon.presence import READY
from px0.errors import Exit, Px0Error
from px0.failures import explain
from px0.process import TREE_VARIABLE
from px0.store import Store


class _ToJournal(io.TextIOBase):
    """Standard error, which nobody rotates, goes to the log, which is capped."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def write(self, text: str) -> int:
        if text.strip():
            journal.record(self.store, "stderr", text)
        return len(text)


def _echo(line: str) -> None:
    with suppress(OSError):
        print(line, end="", flush=True)


def serve(store: Store, *, echo: bool = False, report_to: int | None = None) -> int:
    """Returns an exit code. `report_to` is a pipe that is told READY, or why not."""
    # A daemon that a job started is not part of that job.
    os.environ.pop(TREE_VARIABLE, None)

    def report(message: bytes) -> None:
        if report_to is not None:
            with suppress(OSError), open(report_to, "wb") as pipe:
                pipe.write(message)

    try:
        loop = Loop(store, _echo if echo or sys.stdout.isatty() else None)
    except (Px0Error, OSError, sqlite3.Error) as error:
        print(f"px0: {explain(error, store)}", file=sys.stderr)
        report(os.fsencode(explain(error, store)))
        return error.exit_code if isinstance(error, Px0Error) else Exit.FAILED
    sys.stderr = _ToJournal(store)
    loop.serve(lambda: report(READY))
    return Exit.DONE


def leave(exit_code: int) -> None:
    """Without finalising the interpreter, which would abort in the watcher's native thread."""
    os._exit(exit_code)


if __name__ == "__main__":
    served, (pipe_number,) = Store.from_argv()
    os.set_inheritable(int(pipe_number), False)
    leave(serve(served, report_to=int(pipe_number)))
