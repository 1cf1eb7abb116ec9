"""Starting the chores that a tick finds due."""

import subprocess
from datetime import datetime
from zoneinfo import ZoneInfo

from px0 import chores
from px0.daemon import polling
from px0.daemon.decide import Decisions
from px0.run import probes
from px0.run.dispatch import Dispatcher, record_edits
from px0.run.launch import RELAUNCH_AFTER
from px0.state import deliveries
from px0.state.database import Database
from px0.store import Store

_FOLLOW_UP_PROBES_AFTER = 60.0
"""A gate that stays shut must not keep `tick --wait` asking."""


class DueChores:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.going: list[subprocess.Popen[bytes]] = []
        self.probing: subprocess.Popen[bytes] | None = None
        """The chore that the last tick started to answer its gates."""
        self._courier_sent_for: float | None = None

    def start(
        self, db: Database, decisions: Decisions, now: float, zone: ZoneInfo, *, follow_up: bool
    ) -> list[float | None]:
        """Returns the times at which more will be due."""
        self.going = [chore for chore in self.going if chore.poll() is None]
        due_times = [self._deliver(db, now, follow_up), self._probe(db, decisions.dispatcher, now, follow_up)]
        self._keep(record_edits(self.store, decisions.dispatcher))
        if not follow_up:
            self._keep(polling.start_due(db, now))
            if not decisions.settles_in and _take_new_day(db, now, zone):
                self._keep(chores.start(self.store, "nightly", "px0.nightly.runner", niceness=19))
        return [*due_times, polling.next_poll(db, now)]

    def _keep(self, chore: "subprocess.Popen[bytes] | None") -> None:
        if chore:
            self.going.append(chore)

    def _deliver(self, db: Database, now: float, follow_up: bool) -> float | None:
        due_at = deliveries.next_due(db)
        if due_at is None or due_at > now:
            return due_at
        # A courier that dies before it takes a delivery must not keep `tick --wait` going for ever.
        if not follow_up or due_at != self._courier_sent_for:
            self._keep(chores.start(self.store, "courier", "px0.actions.courier"))
        self._courier_sent_for = due_at
        return now + RELAUNCH_AFTER

    def _probe(self, db: Database, dispatcher: Dispatcher, now: float, follow_up: bool) -> float | None:
        self.probing = None
        if not dispatcher.probes_wanted:
            return None
        answered = probes.answers(
            db, now - (_FOLLOW_UP_PROBES_AFTER if follow_up else probes.AGAIN_AFTER), now
        )
        if unanswered := (dispatcher.probes_wanted - answered.keys()) | dispatcher.probes_unanswered:
            self.probing = chores.start(self.store, "probes", "px0.run.probes", *sorted(unanswered))
            self._keep(self.probing)
        return now + probes.AGAIN_AFTER + 1


def _take_new_day(db: Database, now: float, zone: ZoneInfo) -> bool:
    """Flying west across midnight is no new day; a clock put back further is."""
    today = datetime.fromtimestamp(now, zone).toordinal()
    if db.get("nightly_day", 0) in (today, today + 1):
        return False
    db.put("nightly_day", today)
    return True
