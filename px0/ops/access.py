"""A store opened for operations."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from px0.config import Config
from px0.daemon import recovery
from px0.errors import Px0Error
from px0.failures import is_damage
from px0.locks import locked
from px0.problems import Problem
from px0.state.database import Database
from px0.store import Store
from px0.workflow import catalog, folder, settings

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo


class Access:
    """The first argument of every operation. It is for one command or request, on one thread."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @cached_property
    def db(self) -> Database:
        return recovery.open_state(self.store)

    @cached_property
    def _settings(self) -> tuple[Config, list[Problem]]:
        return settings.in_force(self.db)

    @property
    def config(self) -> Config:
        return self._settings[0]

    @property
    def config_problems(self) -> list[Problem]:
        return self._settings[1]

    @cached_property
    def zone(self) -> "ZoneInfo":
        """The machine's."""
        from px0.triggers.zones import machine_zone

        return machine_zone()

    def refresh(self) -> None:
        """Bring the catalog in step with workflows/."""
        catalog.refresh(self.db, self.config.host_name, time.time())

    def entry(self, workflow_id: str) -> catalog.Entry:
        """One workflow as its files are now, valid or not. Raises NotFoundError."""
        if folder.names_of(self.store.workflows, workflow_id):
            catalog.refresh_some(self.db, [workflow_id], self.config.host_name, time.time())
            if (entry := catalog.get(self.db, workflow_id)) and entry.file:
                return entry
        raise folder.not_found(self.store, workflow_id)


@contextmanager
def opened(store: Store | None = None) -> Iterator[Access]:
    access = Access(store or Store.locate())
    try:
        yield access
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        with locked(access.store.locks / "recovery"), recovery.recover(access.store) as db:
            raise Px0Error(f"{db.get('recovery')['message']} Run the command again.") from None
    finally:
        if "db" in vars(access):
            access.db.close()
