"""Starting and stopping a daemon that no service manager looks after."""

import os
import signal
import time
from contextlib import suppress

from px0 import clock, doorbell
from px0.daemon import presence
from px0.errors import Px0Error
from px0.process import detach
from px0.store import Store

_PATIENCE = 20.0


def start(store: Store) -> None:
    """Returns once the daemon has ticked; raises Px0Error with its own words if it could not start."""
    reader, writer = os.pipe()
    with open(reader, "rb") as pipe:
        try:
            starter = detach(store.command("px0.daemon.lifecycle", str(writer)), keep=(writer,))
        finally:
            os.close(writer)
        answer = pipe.read()
    starter.wait()
    if answer != presence.READY:
        raise Px0Error(
            f"the daemon did not start: {os.fsdecode(answer) or 'run `px0 daemon serve` to see why'}"
        )


def stop(store: Store) -> None:
    """Runs carry on. No pid is signalled unless the daemon ignores its doorbell and still has its lock."""
    daemon = presence.find(store)
    deadline = time.monotonic() + _PATIENCE
    while daemon and presence.find(store) == daemon:
        doorbell.ring(store, doorbell.Ring.STOP)
        if time.monotonic() > deadline + 5:
            raise Px0Error(f"the daemon (pid {daemon.pid}) does not stop; end it with kill -9")
        if time.monotonic() > deadline and daemon.pid:
            with suppress(ProcessLookupError):
                os.kill(daemon.pid, signal.SIGKILL)
        clock.pause(0.02)


def _detach(store: Store, pipe: int) -> None:
    from daemon import DaemonContext

    umask = os.umask(0)
    # Jobs inherit the umask, the core limit and ignored signals, so python-daemon must change none of them.
    # The standard three are /dev/null already; reopened by python-daemon, they would not survive the exec.
    DaemonContext(
        umask=umask, prevent_core=False, signal_map={}, detach_process=True, files_preserve=[0, 1, 2, pipe]
    ).open()
    argv = store.command("px0.daemon.serve", str(pipe))
    os.execv(argv[0], argv)


if __name__ == "__main__":
    served, (pipe_number,) = Store.from_argv()
    _detach(served, int(pipe_number))
