"""A store with a few days of history, and the picture of it: `python -m tests.web.picture docs/dashboard.png`."""

import random
import sys
import time
from datetime import UTC, datetime

from px0.clock import iso
from px0.ops import editing, running
from px0.run.outcome import Result, settle
from px0.state import cursors, runs
from px0.state.runs import Status
from tests.bench.stores import fresh_home
from tests.support.home import until
from tests.support.simulation import Machine
from tests.web.browsing import chromium
from tests.web.serving import Served

HOUR = 3600
WORKFLOWS = {
    "backup": ("Back up documents with restic", "home", 'schedule: "0 */6 * * *"', 310, ""),
    "build-cache": ("Warm the build cache", "work", "every: 3h", 95, "when: {lock_group: heavy}"),
    "cert-check": ("Certificates that expire soon", "ops", 'schedule: "20 */4 * * *"', 3, ""),
    "inbox-triage": ("Sort new mail by day", "work", 'schedule: "0 * * * *"', 40, "when: {hours: 09:00-18:00}"),
    "mirror-repos": ("Fetch every repository", "work", "every: 90m", 22, ""),
    "photo-sync": ("Copy photos to the NAS", "home", 'schedule: "30 */2 * * *", catchup: none', 60, ""),
    "pr-digest": ("Digest of my pull requests", "work", 'schedule: "0 8,16 * * *"', 75, ""),
    "reindex": ("Rebuild the search index", "ops", "every: 7h", 400, "when: {lock_group: heavy}"),
    "uptime": ("Is the site up?", "ops", 'schedule: "*/5 * * * *"', 0.4, ""),
}  # fmt: skip


def add_history(home):
    """Two days up to now: a night's sleep, a workflow that has begun to fail, and a fire that is held."""
    now, dice = time.time(), random.Random(7)
    machine = Machine(home, datetime.fromtimestamp(now - 50 * HOUR, UTC).isoformat(timespec="seconds"))
    for name, (about, tag, trigger, _, more) in WORKFLOWS.items():
        machine.workflow(
            name, f"description: {about}\ntags: [{tag}]\ntrigger: {{{trigger}}}\nrun: 'true'\n{more}\n"
        )

    def outcome(run):
        age = (now - run.due_at) / HOUR
        if run.workflow == "cert-check" and age < 8:
            return Result(Status.FAILED, "exited with code 1")
        if (run.workflow, int(age)) in {("mirror-repos", 21), ("mirror-repos", 20)} or (
            run.workflow == "uptime" and 4.1 < age < 4.5
        ):
            return Result(Status.TIMEOUT, "timed out after 30s")
        return Result(Status.SUCCESS, None)

    def serve(end):
        while True:
            while started := machine.tick(rescan=not machine.started):
                for run in started:
                    took = WORKFLOWS[run.workflow][3] * dice.lognormvariate(0, 0.25)
                    plan, record = runs.plan_of(machine.db, run.id), runs.get(machine.db, run.id)
                    with machine.db.transaction():
                        settle(machine.db, record, plan, outcome(record), min(now, machine.now + took))
                machine.kill_supervisors()
            if (due := cursors.next_due(machine.db)) > end:
                return
            machine.idle(max(1, due - machine.now))

    for awake_until, asleep_for in ((now - 41 * HOUR, 6.5 * HOUR), (now - 15.6 * HOUR, 5.7 * HOUR), (now, 0)):
        serve(awake_until)
        machine.sleep(asleep_for)
    machine.db.close()
    home.workflow("reindex", home.read("workflows/reindex.yaml").replace("'true'", "sleep 600"))
    home.serve()
    with home.access() as access:
        running.start(access, "reindex")
        soon = {"trigger.at": iso(time.time() + 2)}
        editing.change_keys(access, "build-cache", soon)
    until(lambda: home.runs("build-cache", Status.PENDING))
    with home.access() as access:
        for name, age in (("reindex", 0.9 * HOUR), ("build-cache", 0.6 * HOUR)):
            access.db.write(
                "UPDATE runs SET due_at = ?1, claimed_at = ?1 WHERE open AND workflow = ?2", now - age, name
            )


if __name__ == "__main__":
    with fresh_home() as store, Served(store) as served, chromium() as browser:
        add_history(store)
        page = browser.new_page(
            viewport={"width": 1200, "height": 776}, timezone_id="UTC", device_scale_factor=1.5
        )
        page.goto(served.greeting["link"])
        page.wait_for_selector(".lane .track a")
        page.wait_for_selector(".notices")
        page.screenshot(path=sys.argv[1])
