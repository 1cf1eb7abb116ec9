"""What a step is given and what it answers, and the process that runs one."""

import json
import sqlite3
import sys
import time
from contextlib import ExitStack, redirect_stdout
from enum import StrEnum
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

from px0 import journal
from px0.config import Config, load_config
from px0.daemon.recovery import open_state
from px0.errors import Px0Error
from px0.failures import explain
from px0.state.database import Database
from px0.store import Store


class Mode(StrEnum):
    UNATTENDED = "unattended"
    ASKED = "asked"
    DRY_RUN = "dry-run"


class StepStatus(StrEnum):
    OK = "ok"
    FAILED = "failed"
    SKIPPED = "skipped"


class Outcome(NamedTuple):
    detail: str
    status: StepStatus = StepStatus.OK


def skipped(why: str) -> Outcome:
    return Outcome(why, StepStatus.SKIPPED)


class Night(ExitStack):
    """The argument of a step's `run`."""

    def __init__(self, store: Store, now: float, mode: Mode) -> None:
        super().__init__()
        self.store, self.now, self.mode = store, now, mode
        self.is_dry_run = mode is Mode.DRY_RUN

    @cached_property
    def config(self) -> Config:
        """Raises if the config is broken: the defaults may delete more, or ask more, than the user allows."""
        return load_config(self.store)

    @cached_property
    def db(self) -> Database:
        return self.enter_context(open_state(self.store))


def perform(store: Store, name: str, mode: Mode) -> Outcome:
    try:
        with Night(store, time.time(), mode) as night:
            outcome: Outcome = import_module(f"px0.nightly.{name}").run(night)
            return outcome
    except (Px0Error, OSError, sqlite3.Error) as error:
        return Outcome(explain(error, store), StepStatus.FAILED)
    except Exception as error:
        journal.record_crash(store, "nightly", error)
        return Outcome(f"internal error: {error!r}; see `px0 daemon logs`", StepStatus.FAILED)


def main() -> None:
    store, (name, mode) = Store.from_argv()
    with redirect_stdout(sys.stderr):
        outcome = perform(store, name, Mode(mode))
    print(json.dumps(outcome))
