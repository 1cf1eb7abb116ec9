"""One process for a batch of runs, which forks the processes of their supervisors.

Its argument is how many runs there are. Each supervisor waits for a run's id on standard input, so the loop
can start a launcher ahead of the due time and pay only for a write when the moment comes.
"""

import gc
import os
import select
import sqlite3
import threading
from contextlib import suppress

from px0 import clock, journal
from px0.process import signals_as_pipe
from px0.run import environment
from px0.run.liveness import CANCEL_SIGNAL
from px0.run.supervisor import Supervisor
from px0.state import runs
from px0.state.database import Database
from px0.store import Store

ID_LENGTH = 12
_EACH_ALONE_UP_TO = 8
"""A forked interpreter costs three times the CPU of a run, so a larger batch shares, a thread for each run."""
_MOST_SHARING = 12
"""Their descriptors must fit in the 256 that macOS allows a process."""


def shares_of(count: int) -> list[int]:
    """How many runs each process of a batch supervises."""
    processes = max(min(count, _EACH_ALONE_UP_TO), -(-count // _MOST_SHARING))
    return [len(range(first, count, processes)) for first in range(processes)]


class _Crew:
    """The supervisors of one process."""

    def __init__(self, store: Store, inherited: dict[str, str], *, echo: bool) -> None:
        self.store, self.inherited, self.echo = store, inherited, echo
        self.supervisors: list[Supervisor] = []

    def work(self, size: int, starting_line: tuple[int, int]) -> None:
        signals = signals_as_pipe(CANCEL_SIGNAL)
        ended, report_end = os.pipe()
        for _ in range(size):
            own_line = (starting_line[0], os.dup(starting_line[1]))
            threading.Thread(target=self._supervise_one, args=(own_line, report_end)).start()
        os.close(starting_line[1])
        while size:
            if signals in select.select([signals, ended], [], [])[0]:
                self._stop(only_cancelled=os.read(signals, 1)[0] == CANCEL_SIGNAL)
            else:
                size -= len(os.read(ended, size))

    def _supervise_one(self, starting_line: tuple[int, int], report_end: int) -> None:
        try:
            db = Database(self.store, durable=False)
            with Supervisor(db, self.inherited, starting_line, echo=self.echo) as supervisor:
                self.supervisors.append(supervisor)
                supervisor.limber_up()
                if run_id := os.read(0, ID_LENGTH).decode():
                    supervisor.supervise(run_id)
        except Exception as error:
            journal.record_crash(self.store, "run", error)
        finally:
            os.write(report_end, b".")

    def _stop(self, *, only_cancelled: bool) -> None:
        stopping = list(self.supervisors)
        if only_cancelled:
            cancelled = []
            with suppress(sqlite3.Error), Database(self.store, durable=False) as db:
                cancelled = [run.id for run in runs.active(db) if run.reason]
            stopping = [supervisor for supervisor in stopping if supervisor.run_id in cancelled]
        for supervisor in stopping:
            supervisor.stop_job()


def main() -> None:
    store, (count, echo) = Store.from_argv()
    crew = _Crew(store, environment.base(store), echo=bool(echo))
    clock.boot_id()
    # The collector would write to every object, and so copy the pages that the processes share.
    gc.disable()
    starting_line = os.pipe()
    for size in shares_of(int(count)):
        if count == "1" or os.fork() == 0:
            crew.work(size, starting_line)
            break
    os._exit(0)


if __name__ == "__main__":
    main()
