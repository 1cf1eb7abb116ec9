"""Starting the supervisors of runs that have been let through."""

import subprocess
from collections.abc import Sequence
from contextlib import suppress

from px0.process import let_go
from px0.store import Store

RELAUNCH_AFTER = 5.0
"""A run that is still pending this long after its launch has lost its launcher."""
MAX_BATCH = 256
"""Few enough that their ids fit in a pipe, so that giving them never blocks."""


class Launcher:
    """Supervisors that wait for their runs. Launching a run twice is harmless."""

    def __init__(self, store: Store, size: int, *, echo: bool = False) -> None:
        """With `echo`, the jobs' output is also written to this process's own."""
        self.size, self.is_used = size, False
        output = None if echo else subprocess.DEVNULL
        self.process = subprocess.Popen(
            store.command("px0.run.launcher", str(size), "echo" if echo else ""),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd="/",
            start_new_session=True,
        )
        let_go(self.process)

    def give(self, run_ids: Sequence[str]) -> None:
        """Up to `size` ids, once. Supervisors that get none exit."""
        if self.process.stdin:
            with suppress(BrokenPipeError), self.process.stdin as pipe:
                for run_id in run_ids:
                    pipe.write(run_id.encode())
        self.is_used = True

    def wait(self) -> None:
        """For a batch of one, until its run and what follows it have ended."""
        self.process.wait()


def launch(store: Store, run_ids: Sequence[str], ready: Launcher | None = None) -> None:
    """Use up `ready`, and start as many more launchers as it takes."""
    if ready and not ready.is_used:
        ready.give(run_ids[: ready.size])
        run_ids = run_ids[ready.size :]
    for start in range(0, len(run_ids), MAX_BATCH):
        batch = run_ids[start : start + MAX_BATCH]
        Launcher(store, len(batch)).give(batch)
