"""The daemon's log: one line an event, written by the loop and by what it starts."""

import fcntl
import os
import time
from contextlib import suppress

from px0.clock import iso
from px0.files import open_private
from px0.store import Store

MAX_BYTES = 1 << 20
"""The log holds this much, and its one predecessor as much again."""
_MAX_LINE = 4000


def record(store: Store, topic: str, message: str, now: float | None = None) -> str:
    """Never raises: a log that cannot be written must not stop a fire. Returns the line."""
    text = " | ".join(message.strip().splitlines())[:_MAX_LINE]
    line = f"{iso(time.time() if now is None else now)} {topic}: {text}\n"
    path = store.daemon_log
    with suppress(OSError), open(path, "ab", buffering=0, opener=open_private) as file:
        file.write(line.encode(errors="replace"))
        if file.tell() > MAX_BYTES:
            # Several processes write here, which the logging module's rotation does not allow for.
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                path.replace(f"{path}.1")
    return line


def record_crash(store: Store, topic: str, error: BaseException) -> None:
    import traceback

    from px0.failures import explain, is_damage, is_full_disk

    if is_full_disk(error, store) or is_damage(error):
        record(store, topic, explain(error, store))
    else:
        record(store, topic, "internal error: " + "".join(traceback.format_exception(error, limit=-6)))
