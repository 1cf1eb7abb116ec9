import json

import pytest

from px0.daemon import tracking
from px0.state import items
from px0.tools import poller

RECORD = 'cat "$PX0_ITEMS_FILE" >> got; echo >> got'


class Watched:
    """One workflow, `w`, whose runs note their items."""

    def __init__(self, home):
        self.home = home

    def define(self, trigger, more=""):
        self.home.workflow("w", f"trigger: {trigger}\nrun: 'test ! -e fail || exit 1; {RECORD}'\n{more}")

    @property
    def batches(self):
        return [json.loads(line) for line in self.home.lines("got")]

    def sql(self, statement, *parameters):
        with self.home.access() as access, access.db.transaction():
            return access.db.rows(statement, *parameters)

    def track(self):
        with self.home.access() as access:
            access.refresh()
            with access.db.transaction():
                tracking.follow_files(access.db, access.zone, 1e9, None)

    def poll(self):
        """As the poller does, but in this process, and with no tick after it. Returns the waiting items."""
        self.track()
        self.sql("UPDATE sources SET poller = 'here' WHERE next_poll IS NOT NULL")
        poller.poll_all(self.home.store, ["here"])
        with self.home.access() as access:
            return json.loads(items.as_json(access.db, "w", None))

    def column(self, name):
        return self.sql(f"SELECT {name} FROM sources WHERE workflow = 'w'")[0][0]

    def tick(self):
        self.sql("UPDATE sources SET next_poll = 1 WHERE next_poll IS NOT NULL")
        self.home.tick()


@pytest.fixture
def watched(home):
    return Watched(home)
