"""One process for a batch of runs: it forks their supervisors and exits, or is the only one itself.

Its argument is how many there are. Each waits for a run's id on standard input, so the loop can start a
launcher ahead of the due time and pay only for a write when the moment comes.
"""

import gc
import os

from px0 import clock, journal
from px0.run import environment
from px0.run.supervisor import Supervisor
from px0.state.database import Database
from px0.store import Store

ID_LENGTH = 12


def main() -> None:
    store, (count, echo) = Store.from_argv()
    inherited = environment.base(store)
    clock.boot_id()
    # The collector would write to every object, and so copy the pages that the supervisors share.
    gc.disable()
    starting_line = os.pipe()
    if count != "1" and all(os.fork() for _ in range(int(count))):
        os._exit(0)
    try:
        supervisor = Supervisor(Database(store, durable=False), inherited, starting_line, echo=bool(echo))
        supervisor.limber_up()
        if run_id := os.read(0, ID_LENGTH).decode():
            supervisor.supervise(run_id)
    except Exception as error:
        journal.record_crash(store, "run", error)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
