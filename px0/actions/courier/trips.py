"""Taking each delivery that is due on its way, and recording what became of it.

Each delivery is a process with a time limit. Nothing here waits for a retry: the tick starts another courier.
"""

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import msgspec

from px0 import journal
from px0.actions.courier import bursts, outbox
from px0.actions.courier.lanes import Lane, sort_into_lanes
from px0.actions.courier.outbox import Delivery
from px0.actions.courier.parcel import Parcel, Receipt
from px0.actions.message import Message, Route
from px0.durations import spell
from px0.errors import Px0Error
from px0.process import capture
from px0.state.database import Database
from px0.state.deliveries import Kind
from px0.store import Store
from px0.workflow import settings
from px0.workflow.secrets import masker_for

_RETRIES_AT_ONCE = 16
"""After an outage, hundreds may fall due together. First tries never wait."""
_LOOK_AGAIN = 2.0


class Trip(NamedTuple):
    lane: Lane
    lock: int
    deliveries: list[Delivery]
    parcel: Parcel
    titles: list[str]


class Courier:
    def __init__(self, db: Database, run_id: str | None) -> None:
        self.db, self.store, self.run_id = db, db.store, run_id
        self.own_lanes: set[Lane] = set()
        self.trips: dict[Future[Receipt], Trip] = {}

    def work(self) -> None:
        with ThreadPoolExecutor(max_workers=1024) as pool:
            while self._set_out(pool) or self.trips:
                done, _ = wait(self.trips, _LOOK_AGAIN, FIRST_COMPLETED)
                for future in done:
                    trip = self.trips.pop(future)
                    self._record(trip, future.result())
                    trip.lane.leave(self.store, trip.lock)

    def _set_out(self, pool: ThreadPoolExecutor) -> bool:
        """Returns whether to look again: whoever found a lane taken counts on its holder for that."""
        self.config, _ = settings.in_force(self.db)
        now, has_moved = time.time(), False
        for lane, deliveries in sort_into_lanes(self.db, self.config, outbox.owed(self.db)).items():
            if any(self.run_id in (None, delivery.run) for delivery in deliveries):
                self.own_lanes.add(lane)
            due = [delivery for delivery in deliveries if delivery.is_due(now)]
            if not due or lane not in self.own_lanes:
                continue
            if len(self.trips) >= _RETRIES_AT_ONCE and all(delivery.tries for delivery in due):
                continue
            lock = lane.enter(self.store)
            if lock is None:
                outbox.put_off(self.db, due, now + outbox.LEASE, now)
            elif lane.route and bursts.room(self.db, lane.route, now) <= 0:
                outbox.put_off(self.db, due, bursts.next_room(self.db, now), now)
                lane.leave(self.store, lock)
            else:
                has_moved = True
                if trip := self._pack(lane, lock, deliveries, due, now):
                    self.trips[pool.submit(_hand_over, self.store, trip.parcel)] = trip
                else:
                    lane.leave(self.store, lock)
        return has_moved

    def _pack(
        self, lane: Lane, lock: int, deliveries: list[Delivery], due: list[Delivery], now: float
    ) -> Trip | None:
        if lane.kind is Kind.ALERT:
            # A new alert takes along those that await a retry, so that it cannot overtake them.
            return self._pack_alerts(lane, lock, deliveries, now)
        first = due[0]
        with self.db.transaction():
            claimed = outbox.claim(self.db, [first], now)
            outbox.put_off(self.db, due[1:], now + outbox.LEASE, now)
            if claimed and first.tries and first.kind in outbox.COMMANDS:
                outbox.close(self.db, first, "it was interrupted, and a command is never run twice")
                return None
            if claimed and lane.kind is Kind.PING:
                for older in deliveries[: deliveries.index(first)]:
                    outbox.close(self.db, older, "it was not delivered before a later run's ping")
        if not claimed:
            return None
        return Trip(lane, lock, [first], Parcel(Kind(first.kind), claimed[first]["plan"]), [first.kind])

    def _pack_alerts(self, lane: Lane, lock: int, deliveries: list[Delivery], now: float) -> Trip | None:
        with self.db.transaction():
            claimed = outbox.claim(self.db, deliveries, now)
            if lane.route is None:
                for delivery in claimed:
                    outbox.close(self.db, delivery)
        if lane.route is None or not claimed:
            return None
        mask = masker_for(self.store, self.config).text
        messages = [Message(mask(payload["title"]), mask(payload["body"])) for payload in claimed.values()]
        titles = [f'"{message.title}"' for message in messages]
        if len(messages) > bursts.room(self.db, lane.route, now):
            messages = [bursts.digest(lane.route, messages)]
        return Trip(lane, lock, list(claimed), Parcel(Kind.ALERT, None, lane.route, messages), titles)

    def _record(self, trip: Trip, receipt: Receipt) -> None:
        now, route, lines = time.time(), trip.lane.route, []
        with self.db.transaction():
            for index, (delivery, title) in enumerate(zip(trip.deliveries, trip.titles, strict=True)):
                if receipt.failure is None or index < receipt.sent:
                    outbox.close(self.db, delivery)
                    lines += [f"sent {title} to {route}"] if route else []
                else:
                    wait = outbox.fail(self.db, delivery, receipt.failure, now)
                    sequel = f"trying again in {spell(wait)}" if wait else "not trying again"
                    lines.append(f"{_subject(delivery, title, route)}: {receipt.failure['error']}; {sequel}")
            if route:
                bursts.note_sent(self.db, route, receipt.sent, now)
        for line in lines:
            journal.record(self.store, "alert" if route else "hook", line)


def _subject(delivery: Delivery, title: str, route: Route | None) -> str:
    return (
        f"could not send {title}" if route else f"{title} of {delivery.workflow} failed (run {delivery.run})"
    )


def _hand_over(store: Store, parcel: Parcel) -> Receipt:
    try:
        answer = capture(
            store.command("px0.actions.courier.delivery"),
            stdin=msgspec.json.encode(parcel) + b"\n",
            timeout=parcel.timeout,
        )
    except Px0Error as error:
        return Receipt({"error": str(error)})
    if answer.stdout.endswith(b"\n"):
        return msgspec.json.decode(answer.stdout.splitlines()[-1], type=Receipt)
    # Its standard error is not masked, so it is not passed on.
    return Receipt({"error": f"it {answer._replace(stderr='').failure or 'gave no answer'}"})
