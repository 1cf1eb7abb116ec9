"""Recording hand edits, and px0's own edits as they happen."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from px0 import clock, journal
from px0.history import snapshot
from px0.history.scope import SETTINGS_AND_CODE
from px0.history.snapshot import BY_HAND
from px0.locks import try_lock
from px0.store import Store

ID_LENGTH = 10
_PATIENCE = 5.0
_is_editing = ContextVar("is_editing", default=False)


@dataclass
class Recording:
    change: str | None = None
    """After the block: the id to give `changes revert`; None if nothing changed, or the history failed."""


@contextmanager
def editing(store: Store) -> Iterator[None]:
    """One edit at a time, so that each change holds its own. One that drags on is not waited for."""
    lock, deadline = None, time.monotonic() + _PATIENCE
    with suppress(OSError):
        while (lock := try_lock(store.locks / "edit")) is None and time.monotonic() < deadline:
            clock.pause(0.02)
    token = _is_editing.set(True)
    try:
        yield
    finally:
        _is_editing.reset(token)
        if lock is not None:
            os.close(lock)


def save_hand_edits(store: Store, roots: Sequence[str]) -> snapshot.Recorded:
    with editing(store):
        return snapshot.take(store, roots, BY_HAND)


@contextmanager
def recording(store: Store, message: str, roots: Sequence[str] = SETTINGS_AND_CODE) -> Iterator[Recording]:
    """Save pending hand edits, then record what the block does. A failure of the history is only logged.

    Both only at or under `roots`, so that an edit need not look at a whole large store.
    Inside another recording, the block is part of that one's change.
    """
    made = Recording()
    if _is_editing.get():
        yield made
        return
    with editing(store):
        _record(store, roots, BY_HAND)
        try:
            yield made
        finally:
            made.change = _record(store, roots, message)


def _record(store: Store, roots: Sequence[str], message: str) -> str | None:
    try:
        change = snapshot.take(store, roots, message).change
    except Exception as error:
        journal.record(store, "history", f"an edit could not be recorded: {error}")
        return None
    return change and change[:ID_LENGTH]
