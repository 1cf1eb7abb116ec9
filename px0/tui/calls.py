"""Calling operations without holding up the screen."""

import asyncio
import sqlite3
from collections.abc import Callable
from typing import Any, TypeVar

from textual.screen import Screen

from px0 import journal
from px0.errors import Px0Error
from px0.failures import explain
from px0.ops.access import Access, opened
from px0.store import Store

Answer = TypeVar("Answer")


async def call(store: Store, operation: Callable[[Access], Answer]) -> Answer:
    """On a thread, with an Access of its own. Whatever goes wrong is a Px0Error."""

    def perform() -> Answer:
        try:
            with opened(store) as access:
                return operation(access)
        except Px0Error:
            raise
        except (OSError, sqlite3.Error) as error:
            raise Px0Error(explain(error, store)) from error
        except Exception as error:
            # Textual would quit and print every frame's variables, secrets among them.
            journal.record_crash(store, "tui", error)
            raise Px0Error("px0 met an internal error; `px0 daemon logs` has the details") from error

    return await asyncio.to_thread(perform)


async def call_for(screen: Screen[Any], store: Store, operation: Callable[[Access], Answer]) -> Answer:
    """For a worker of that screen, which ends here if the screen has begun to close.

    Textual cancels a screen's workers only once its widgets are gone, and an answer can come in between.
    """
    try:
        return await call(store, operation)
    finally:
        if not screen.is_running:
            raise asyncio.CancelledError
