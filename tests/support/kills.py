"""Killing a real daemon with -9, again and again, while ten jobs are due each second."""

import random
import time

from px0.daemon import presence
from tests.support.home import until
from tests.support.ledger import JOB, check_every_second_is_accounted_for


def kill_daemons(home, times, seed):
    """Returns how many fires there were, having checked that none was lost or doubled."""
    dice, workflow_ids = random.Random(seed), [f"job{number}" for number in range(10)]
    for workflow_id in workflow_ids:
        home.workflow(workflow_id, f"trigger: {{every: 1s, catchup: all}}\noverlap: allow\nrun: {JOB}")
    for _ in range(times):
        daemon = home.spawn("daemon", "serve")
        until(lambda: presence.find(home.store))
        # Mostly in the first milliseconds of a second, which is when the tick claims and launches.
        at_the_claim = 1 - time.time() % 1 + dice.uniform(-0.002, 0.02)
        time.sleep(max(0, dice.choice([at_the_claim, at_the_claim, dice.uniform(0, 0.3)])))
        daemon.kill()
        daemon.wait()
    until(
        lambda: (
            home.tick()
            and {run.status for run in home.runs()}
            and not home.runs(status="pending") + home.runs(status="running")
        )
    )
    return check_every_second_is_accounted_for(home, workflow_ids)
