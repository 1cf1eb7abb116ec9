"""A named pipe that ends the loop's sleep early. A ring that is lost only delays."""

import os
from contextlib import suppress
from enum import Enum
from pathlib import Path

from px0.store import Store


class Ring(Enum):
    STATE = b"s"
    """Something in the state is ready: a run ended, a poll found items."""
    FILES = b"f"
    """A workflow or the config may have changed."""
    STOP = b"x"


def path_of(store: Store) -> Path:
    return store.locks / "doorbell"


def ring(store: Store, why: Ring = Ring.STATE) -> None:
    with suppress(OSError):
        descriptor = os.open(path_of(store), os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(descriptor, why.value)
        finally:
            os.close(descriptor)
