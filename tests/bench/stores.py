"""Generated stores, with mixed triggers and zones."""

import random
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.home import Home

ZONES = ["Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Sydney", "America/Sao_Paulo"]


@contextmanager
def fresh_home():
    with tempfile.TemporaryDirectory() as root:
        home = Home(Path(root))
        home.config("notify: {on_failure: none}")
        home.without_nightly()
        try:
            yield home
        finally:
            home.close()


def distant_cron(dice):
    """A schedule that is not due this month or next, in any zone."""
    month = (time.gmtime().tm_mon + dice.randrange(2, 9)) % 12 + 1
    return f"{dice.randrange(60)} {dice.randrange(24)} {dice.randrange(1, 29)} {month} *"


def add_workflows(home, count):
    """None of them comes due while a benchmark runs."""
    dice, year = random.Random(count), time.gmtime().tm_year
    for number in range(count):
        trigger = dice.choice(
            [
                *[f'schedule: "{distant_cron(dice)}"'] * 4,
                *[f'schedule: "{distant_cron(dice)}"\n  timezone: {dice.choice(ZONES)}'] * 3,
                f"every: {dice.randrange(2, 200)}h",
                f"at: {year + 2}-{dice.randrange(1, 13):02}-{dice.randrange(1, 29):02}T09:00",
                f"rrule: DTSTART:{year + 2}0101T090000Z RRULE:FREQ=WEEKLY;INTERVAL={dice.randrange(1, 5)}",
                f"after: job{max(1, number // 2)}" if number > 1 else "every: 1w",
            ]
        )
        text = f"description: Job {number}\ntags: [group{number % 7}]\n"
        text += f"trigger:\n  {trigger}\ntimeout: 5m\nrun: 'true'\n"
        home.workflow(f"job{number}", text)


def add_runs(home, count, workflows):
    """Spread over the last 300 days; one in fifty failed."""
    with home.access() as access:
        access.db.write(
            """
            WITH RECURSIVE series(n, at) AS (SELECT 1, ?3 UNION ALL SELECT n + 1, at + ?4 FROM series WHERE n < ?1)
            INSERT INTO runs (id, workflow, trigger, occurrence, status, due_at, claimed_at, started_at, ended_at,
                              attempts, exit_code)
            SELECT printf('%012x', n * 2654435761 % 281474976710597), 'job' || (n % ?2), 'schedule', -n,
                   iif(n % 50, 'success', 'failed'), at, at, at, at + n % 40, 1, n % 50 = 0 FROM series
            """,
            *(count, workflows, time.time() - 300 * 86400, 300 * 86400 / count),
        )
