"""Calling operations without holding up the screen."""

import asyncio
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from px0.errors import Px0Error
from px0.failures import explain
from px0.ops.access import Access, opened
from px0.store import Store

Answer = TypeVar("Answer")


async def call(store: Store, operation: Callable[[Access], Answer]) -> Answer:
    """On a thread, with an Access of its own. A failure of the disk or the state is a Px0Error too."""

    def perform() -> Answer:
        try:
            with opened(store) as access:
                return operation(access)
        except (OSError, sqlite3.Error) as error:
            raise Px0Error(explain(error, store)) from error

    return await asyncio.to_thread(perform)
