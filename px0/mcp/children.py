"""Collecting the processes that operations start and do not wait for, in a face that lives long."""

import asyncio
import subprocess


async def keep_reaping() -> None:
    """Until cancelled."""
    while True:
        await asyncio.sleep(1)
        # This polls only the children whose Popen was dropped. waitpid(-1) would also take the exit status
        # of a gate's check that another thread awaits, and Popen reads a lost status as success.
        subprocess._cleanup()  # type: ignore[attr-defined]
