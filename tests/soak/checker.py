"""Compares what the jobs did with what px0 recorded. It reads the state as plain SQL and uses no px0 code."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

from tests.soak.world import BEATS


def faults(home, server, chaos):
    with closing(sqlite3.connect(home.store.database)) as db:
        db.row_factory = sqlite3.Row
        runs = {run["id"]: run for run in db.execute("SELECT * FROM runs")}
    traces = [tuple(line.split()[:2]) for line in home.lines("effects")]
    traces += [(request.json["run"], "1") for request in server.requests if request.path == "/hook"]
    titles = [
        request.json["title"] or request.json["message"]
        for request in server.requests
        if request.path == "/notify"
    ]
    traces += [(title, "1") for title in titles if " " not in title]
    print(
        f"{len(runs):,} records, {len(traces):,} traces:",
        dict(Counter(run["status"] for run in runs.values())),
    )
    yield from _traces_match_records(runs, traces)
    yield from _beats_are_covered(runs.values())
    yield from _events_fired_once(runs.values())
    yield from _items_arrived_once(home, runs.values(), "watch", chaos.items)
    yield from _items_arrived_once(home, runs.values(), "files", chaos.files)


def _traces_match_records(runs, traces):
    yield from (f"attempt {trace} ran {count} times" for trace, count in Counter(traces).items() if count > 1)
    traced = {run_id for run_id, _ in traces}
    yield from (f"run {run_id} has no record" for run_id in traced - runs.keys())
    for run in runs.values():
        if run["status"] in ("pending", "running"):
            yield f"run {run['id']} of {run['workflow']} never ended: {run['detail']}"
        if (run["status"], run["id"] in traced) in (("success", False), ("skipped", True)):
            yield f"run {run['id']} of {run['workflow']} is recorded as {run['status']}, which its trace belies"
    fires = Counter((run["workflow"], run["due_at"]) for run in runs.values() if run["trigger"] == "schedule")
    yield from (f"fire {fire} has {count} records" for fire, count in fires.items() if count > 1)


def _beats_are_covered(runs):
    for workflow, period in BEATS.items():
        covered = set()
        for run in runs:
            if run["workflow"] == workflow:
                first = json.loads(run["notes"]).get("missed_since", run["due_at"])
                covered.update(range(int(first), int(run["due_at"]) + 1, period))
        if lost := set(range(min(covered), max(covered), period)) - covered:
            yield f"{workflow} lost the fires at {sorted(lost)}"


def _events_fired_once(runs):
    counts = Counter(run["workflow"] for run in runs)
    for workflow in ("start", *(f"at{number}" for number in range(5))):
        if counts[workflow] != 1:
            yield f"{workflow} fired {counts[workflow]} times"
    succeeded = {run["id"] for run in runs if run["workflow"] == "handler" and run["status"] == "success"}
    if mismatched := succeeded ^ {run["occurrence"] for run in runs if run["workflow"] == "after"}:
        yield f"`after` does not match its upstream runs: {mismatched}"


def _items_arrived_once(home, runs, workflow, produced):
    succeeded = [run["id"] for run in runs if run["workflow"] == workflow and run["status"] == "success"]
    consumed = Counter(item for run_id in succeeded for item in json.loads(home.read(f"taken/{run_id}")))
    yield from (f"{item} was consumed {consumed[item]} times" for item in produced if consumed[item] != 1)
