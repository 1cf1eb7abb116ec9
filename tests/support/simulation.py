"""The tick's real decisions on a real state, with the clocks and the supervisors played by the test."""

import os
from datetime import datetime
from zoneinfo import ZoneInfo

from px0.clock import Moment
from px0.config import load_config
from px0.daemon.decide import decide
from px0.durations import seconds
from px0.locks import try_lock
from px0.run.outcome import Result, settle
from px0.run.runfiles import Scratch, scratch
from px0.state import cursors, runs
from px0.state.database import Database
from px0.state.runs import Status


def instant(text):
    return datetime.fromisoformat(text if "+" in text else f"{text}+00:00").timestamp()


class Machine:
    def __init__(self, home, start, zone="UTC"):
        self.home, self.zone = home, ZoneInfo(zone)
        self.moment = Moment(instant(start), 1000.0, 1000.0, "boot-0")
        self.db = Database(home.store, durable=False)
        self.config = load_config(home.store)
        self.going = {}
        """The lock of each run that a pretend supervisor has."""
        self.started = []
        self.edits = 0

    @property
    def now(self):
        return self.moment.wall

    def workflow(self, workflow_id, text):
        self.edits += 1
        os.utime(self.home.workflow(workflow_id, text), (self.edits, self.edits))

    def _pass(self, length, awake=0, uptime=0):
        wall, was_awake, was_up, boot = self.moment
        self.moment = Moment(wall + length, was_awake + awake, was_up + uptime, boot)

    def _length(self, length):
        if not isinstance(length, str):
            return length
        return instant(length) - self.now if "T" in length else seconds(length)

    def idle(self, length):
        """Awake, with nothing ticking. A length is seconds, a duration, or the time at which it ends."""
        length = self._length(length)
        self._pass(length, length, length)

    def sleep(self, length):
        length = self._length(length)
        self._pass(length, 0, length)

    def step_clock(self, length):
        self._pass(length)

    def reboot(self, off_for):
        self.kill_supervisors()
        self.moment = Moment(self.now + self._length(off_for), 10.0, 10.0, f"boot-{self.now}")

    def kill_supervisors(self):
        while self.going:
            os.close(self.going.popitem()[1])

    def tick(self, rescan=True):
        """Returns the runs that it let through, which are now running."""
        started = decide(self.db, self.config, self.moment, self.zone, rescan=rescan).dispatcher.started
        for run in started:
            self.going[run.id] = try_lock(scratch(self.home.store, run.id, Scratch.LOCK))
            runs.update(self.db, run.id, status=Status.RUNNING, started_at=self.now, attempts=1)
        self.started += started
        return started

    def finish(self, status=Status.SUCCESS, **columns):
        for run_id in list(self.going):
            with self.db.transaction():
                if columns:
                    runs.update(self.db, run_id, **columns)
                plan = runs.plan_of(self.db, run_id)
                settle(self.db, runs.get(self.db, run_id), plan, Result(status, "ended"), self.now)
            os.close(self.going.pop(run_id))
            os.unlink(scratch(self.home.store, run_id, Scratch.LOCK))

    def drain(self, status=Status.SUCCESS, rescan=True):
        """Tick and finish until nothing more starts."""
        self.finish(status)
        while self.tick(rescan):
            self.finish(status)
            rescan = False

    def serve(self, length, status=Status.SUCCESS):
        """As the loop would: wake at each due time, with runs that end at once."""
        end = self.now + self._length(length)
        self.drain(status)
        if self.db.value("SELECT 1 FROM runs WHERE open AND reason = 'waking'") and self.now + 30 <= end:
            self.idle(30)
            self.drain(status)
        while (due := cursors.next_due(self.db)) is not None and due <= end:
            self.idle(max(0, due - self.now))
            self.drain(status, rescan=False)
        self.idle(end - self.now)
        self.drain(status)

    def runs(self, workflow=None):
        return runs.select(self.db, "workflow = coalesce(?, workflow) ORDER BY seq", workflow)

    def history(self, workflow=None):
        """Each record as `MM-DD HH:MM status[/reason] [late] [+missed]`."""
        return [
            datetime.fromtimestamp(run.due_at, ZoneInfo("UTC")).strftime("%m-%d %H:%M ")
            + "/".join(filter(None, (run.status, run.reason)))
            + (" late" if run.late else "")
            + (f" +{run.missed}" if run.missed else "")
            for run in self.runs(workflow)
        ]

    def alerts(self):
        sql = "SELECT json_extract(payload, '$.title') FROM deliveries WHERE kind = 'alert' ORDER BY id"
        return [title for (title,) in self.db.rows(sql)]
