"""Deliveries that must keep their order share a lane. Lanes do not wait for each other."""

import os
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from px0.actions.channels import alert_route
from px0.actions.courier.outbox import Delivery
from px0.actions.message import Route
from px0.config import Config
from px0.locks import try_lock
from px0.state.database import Database
from px0.state.deliveries import Kind
from px0.store import Store
from px0.workflow import catalog


class Lane(NamedTuple):
    """All alerts that go the same way, one workflow's pings, its pausing, or one run's hooks."""

    kind: Kind | None
    """None for hooks."""
    owner: str | None = None
    route: Route | None = None

    def _lock_path(self, store: Store) -> Path:
        return store.locks / "lanes" / sha256(ascii(self).encode()).hexdigest()[:16]

    def enter(self, store: Store) -> int | None:
        """A lock that outlasts any lease, as the machine may sleep; None if the lane is taken."""
        while (lock := try_lock(self._lock_path(store))) is not None and not os.fstat(lock).st_nlink:
            os.close(lock)  # its holder left, and removed the file, between the opening and the locking
        return lock

    def leave(self, store: Store, lock: int) -> None:
        self._lock_path(store).unlink(missing_ok=True)
        os.close(lock)


def sort_into_lanes(db: Database, config: Config, deliveries: list[Delivery]) -> dict[Lane, list[Delivery]]:
    lanes: dict[Lane, list[Delivery]] = {}
    for delivery in deliveries:
        if delivery.kind == Kind.ALERT:
            entry = catalog.get(db, delivery.workflow) if delivery.workflow else None
            workflow = entry.workflow if entry else None
            lane = Lane(Kind.ALERT, route=alert_route(config, workflow.on_failure if workflow else None))
        elif delivery.kind in (Kind.PING, Kind.PAUSE):
            lane = Lane(Kind(delivery.kind), delivery.workflow)
        else:
            lane = Lane(None, delivery.run)
        lanes.setdefault(lane, []).append(delivery)
    return lanes
