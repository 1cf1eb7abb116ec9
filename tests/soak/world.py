"""A store with every kind of trigger and action, each of which leaves a trace of its own outside px0."""

import json
import time

from px0.clock import iso

TRACE = 'echo "$PX0_RUN_ID $PX0_ATTEMPT $PX0_WORKFLOW" >> effects'
TAKE_ITEMS = f'{TRACE}; cp "$PX0_ITEMS_FILE" "taken/$PX0_RUN_ID"'
BEATS = {"every": 2, "cron": 3, "rrule": 60, "latest": 2, "slow": 5, "handler": 7, "heartbeat": 11}
"""The clock workflows that are checked beat by beat, with their periods in seconds."""


def workflows(server, length):
    trace, take = json.dumps(TRACE), json.dumps(TAKE_ITEMS)
    hang, fail = json.dumps(f"{TRACE}; sleep 99 & wait"), json.dumps(f"{TRACE}; exit 1")
    instants = {f"at{number}": time.time() + length * (number + 1) / 8 for number in range(5)}
    return {
        "every": f"trigger: {{every: 2s, catchup: all}}\nrun: {trace}",
        "cron": f'trigger: {{schedule: "*/3 * * * * *", catchup: none}}\nrun: {trace}',
        "rrule": f"trigger: {{rrule: FREQ=MINUTELY, catchup: all}}\nrun: {trace}",
        "latest": f"trigger: {{every: 2s}}\noverlap: wait\nwhen: {{lock_group: g}}\nrun: {trace}",
        "slow": f"trigger: {{every: 5s}}\nwhen: {{lock_group: g}}\ntimeout: 2s\nrun: {hang}",
        "handler": "trigger: {every: 7s}\nhandler: trace",
        "heartbeat": f"trigger: {{every: 11s}}\nheartbeat: [{{name: trace, run: {trace}}}]",
        "flaky": f"trigger: {{every: 9s}}\nretry: {{max_attempts: 2, backoff: 1s}}\nrun: {fail}",
        "prompt": "trigger: {every: 13s}\nagent: standin\nprompt: Hello {{ run_id }}",
        "webhook": f'trigger: {{every: 8s}}\nwebhook: {{url: "{server.url}/hook", json: {{run: "{{{{ run_id }}}}"}}}}',
        "notify": 'trigger: {every: 17s}\nretry: {max_attempts: 1}\nnotify: {title: "{{ run_id }}", channel: local}',
        "after": f"trigger: {{after: handler, catchup: all}}\nrun: {trace}",
        "watch": f"trigger: {{watch: {{command: cat feed, every: 3s}}}}\nrun: {take}",
        "files": f'trigger: {{files: {{paths: "inbox/*", settle: 1s}}}}\nrun: {take}',
        "start": f"trigger: {{on_start: true}}\nrun: {trace}",
        "wakeup": f"trigger: {{on_wakeup: true}}\nrun: {trace}",
    } | {name: f"trigger: {{at: '{iso(instant)}'}}\nrun: {trace}" for name, instant in instants.items()}


def build(home, server, length):
    """Returns the text of each workflow."""
    home.config(
        f"channels: {{local: 'json://{server.address}/notify'}}\nnotify: {{channel: local}}\ndaemon: {{tick: 5s}}"
    )
    home.write("handlers/trace.sh", f"#!/bin/sh\n{TRACE}\n", 0o755)
    agent = ["sh", "-c", f'cat > /dev/null; cd "$PX0_HOME"; {TRACE}; echo done']
    home.write("agents/standin.yaml", f"command: {json.dumps(agent)}")
    for name in ("feed", "inbox/.keep", "taken/.keep"):
        home.write(name, "")
    texts = workflows(server, length)
    for name, text in texts.items():
        home.workflow(name, text)
    return texts
