"""Short cuts for tests of what runs send."""

import json
import time

from px0.actions.courier.trips import Courier
from px0.ops import logs
from px0.ops import runs as records
from px0.state import deliveries

NASTY = "a \"b\" \\ 'c'\r\nX-Evil: 1\n$(touch pwned) {{ 7*7 }} ../../up & #?=é"


def alerts_to(home, server, more=""):
    """Route the store's alerts through Apprise to a Recorder."""
    home.config(
        f"channels: {{ops: 'json://{server.address}/ops'}}\nnotify: {{on_failure: tool, channel: ops}}\n{more}"
    )


def titles(server):
    return [request.json["title"] for request in server.requests]


def queue_alerts(home, *alerts):
    """Each is a workflow's id and a title."""
    with home.access() as access:
        for workflow, title in alerts:
            deliveries.alert(access.db, workflow, None, title, "details", time.time())


def deliver(home, *, waited=False):
    """One courier's work, in this process; `waited`: as if every retry's time had come."""
    with home.access() as access:
        if waited:
            access.db.write("UPDATE deliveries SET next_at = 0 WHERE next_at IS NOT NULL")
        Courier(access.db, None).work()


def sql(home, statement, *parameters):
    with home.access() as access:
        return access.db.rows(statement, *parameters)


def log_of(home, workflow):
    with home.access() as access:
        return logs.read(records.find(access, workflow)).decode()


def queue_item(home, workflow, item):
    """As a poll would, for the next run to take."""
    sql(home, "INSERT INTO items (workflow, item) VALUES (?, ?)", workflow, json.dumps(item))
