"""A run's lock file: held while its supervisor lives, and naming its job for when it does not."""

import json
import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from px0 import clock
from px0.locks import is_held
from px0.process import detach, ending_command
from px0.run.runfiles import Scratch, read_small, scratch
from px0.state.runs import Plan
from px0.store import Store

CANCEL_SIGNAL = signal.SIGUSR1
"""Has a process stop those of its runs that are marked as cancelled; SIGTERM stops them all."""
_SIGNATURE_BYTES = 512


class Job(NamedTuple):
    pid: int
    """Also its process group and session."""
    mark: str
    started: clock.Moment


def sign(lock: int, job_pid: int | None = None, mark: str = "") -> None:
    """Called by the supervisor, whose pid is only trusted while the lock is held."""
    record = json.dumps([os.getpid(), job_pid, mark, clock.read()])
    with suppress(OSError):
        os.pwrite(lock, record.encode().ljust(_SIGNATURE_BYTES), 0)


def keep_plan(lock: int, plan_json: str) -> None:
    """So that the run can be entered again in a state that replaces a lost one."""
    with suppress(OSError):
        os.pwrite(lock, plan_json.encode(), _SIGNATURE_BYTES)


def in_flight(store: Store) -> Iterator[tuple[Plan, Job | None]]:
    """By the lock files alone, the runs whose supervisor or job lives."""
    for path in store.scratch.glob(f"*{Scratch.LOCK}"):
        if is_supervised(store, path.stem) or living_job(store, path.stem):
            with suppress(OSError, ValueError):
                yield json.loads(path.read_bytes()[_SIGNATURE_BYTES:]), last_job(store, path.stem)


def _read(store: Store, run_id: str) -> tuple[int, Job | None] | None:
    try:
        supervisor, pid, mark, started = json.loads(
            read_small(scratch(store, run_id, Scratch.LOCK), _SIGNATURE_BYTES) or ""
        )
    except ValueError:
        return None
    return supervisor, Job(pid, mark, clock.Moment(*started)) if pid else None


def is_supervised(store: Store, run_id: str) -> bool:
    return is_held(scratch(store, run_id, Scratch.LOCK))


def ask_to_stop(store: Store, run_id: str) -> None:
    record = _read(store, run_id)
    if record and is_supervised(store, run_id):
        with suppress(ProcessLookupError):
            os.kill(record[0], CANCEL_SIGNAL)


def last_job(store: Store, run_id: str) -> Job | None:
    record = _read(store, run_id)
    return record[1] if record else None


def living_job(store: Store, run_id: str) -> Job | None:
    """The run's job if that very process still lives; a later one with its pid does not count."""
    job = last_job(store, run_id)
    if not job or job.started.boot != clock.boot_id():
        return None
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(job.pid)
        born = process.create_time()
        # Linux counts a process's start from boot, and macOS by the wall clock.
        is_same = min(abs(born - psutil.boot_time() - job.started.uptime), abs(born - job.started.wall)) < 5
        if is_same and process.status() != psutil.STATUS_ZOMBIE:
            return job
    return None


def end_orphan(store: Store, run_id: str) -> None:
    """End a job that has outlived its supervisor. Returns at once."""
    if job := living_job(store, run_id):
        detach(ending_command(job.pid, job.mark))
