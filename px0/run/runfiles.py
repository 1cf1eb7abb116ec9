"""The files of one run."""

import os
from contextlib import suppress
from enum import StrEnum
from typing import TypedDict

from px0.store import Store


class Kept(StrEnum):
    """Extensions after a run's `log` path. Each file exists only if there is something in it."""

    LOG = ".log"
    """Standard output and error together, masked and capped."""
    STDOUT = ".out"
    STDERR = ".err"
    ITEMS = ".items.json"
    PROMPT = ".prompt.md"


class Scratch(StrEnum):
    """Extensions of the files through which a run and its supervisor talk, which go when it ends."""

    LOCK = ".lock"
    ITEMS = ".items.json"
    CARRY_IN = ".carry-in"
    CARRY_OUT = ".carry-out"
    SUMMARY = ".summary"
    DEFER = ".defer"
    REPORT = ".report"
    OUTPUT = ".output"
    """Standard output as it was, unmasked and whole, for an `output` file."""


class Summary(TypedDict, total=False):
    """The summary file, as `px0 summary` writes it. Plain text is taken as a headline and a body."""

    headline: str
    body: str
    notes: str
    attention: bool


class Report(TypedDict, total=False):
    """What px0's own action commands tell the supervisor about an attempt."""

    error: str
    permanent: bool
    """Another attempt cannot help."""
    retry_after: float
    cost: float
    denied: list[str]
    session: str


class Preparation(TypedDict, total=False):
    """What the plan's `prepare` command prints."""

    env: dict[str, str]
    secrets: list[str]
    output: str
    skip: list[str]
    """The gate that stops the run, and what it says."""
    error: str


def scratch(store: Store, run_id: str, file: Scratch) -> str:
    return f"{store.scratch}/{run_id}{file}"


def read_small(path: str, limit: int) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(limit)
    except OSError:
        return None


def clear(store: Store, run_id: str, files: tuple[Scratch, ...] = tuple(Scratch)) -> None:
    for file in files:
        with suppress(OSError):
            os.unlink(scratch(store, run_id, file))
