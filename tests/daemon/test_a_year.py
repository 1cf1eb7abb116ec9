"""A simulated year of sleeps, edits, clock steps and restarts, against a plain ledger of what was due."""

import random
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from px0.state.runs import Status

HOUR, DAY = 3600, 86400
ZONE = ZoneInfo("Europe/Berlin")
SCHEDULES = {
    '"0 9 * * *"': lambda local: local.hour == 9,
    '"0 7,19 * * 1-5"': lambda local: local.hour in (7, 19) and local.weekday() < 5,
    '"0 16 * * 5"': lambda local: (local.hour, local.weekday()) == (16, 4),
    '"0 12 1,15 * *"': lambda local: local.hour == 12 and local.day in (1, 15),
}


class Ledger:
    """One workflow, and the instants at which it was due, worked out with no code of px0's."""

    def __init__(self, laptop, catchup, dice):
        self.laptop, self.id, self.dice = laptop, catchup, dice
        self.schedule, self.enabled, self.broken = dice.choice(list(SCHEDULES)), True, False
        self.due = set()
        self.write()

    def write(self):
        trigger = f"{{schedule: {self.schedule}, catchup: {self.id}}}"
        text = f"trigger: {trigger}\nenabled: {self.enabled}\nrun: x\n# {self.dice.random()}\n"
        self.laptop.workflow(self.id, text + ("typo" if self.broken else ""))

    def live_through(self, start, end):
        hours = range(int(start // HOUR + 1) * HOUR, int(end) + 1, HOUR)
        if self.enabled:
            self.due |= {
                hour for hour in hours if SCHEDULES[self.schedule](datetime.fromtimestamp(hour, ZONE))
            }


@pytest.mark.parametrize("seed", range(4))
def test_every_fire_of_a_year_is_accounted_for_exactly_once(machine, seed):
    dice = random.Random(seed)
    laptop = machine("2026-01-01T00:10", ZONE.key)
    ledgers = [Ledger(laptop, catchup, dice) for catchup in ("latest", "all", "none")]
    laptop.tick()
    end = laptop.now + 365 * DAY

    def live(way, length, *more):
        start = laptop.now
        way(length, *more)
        for ledger in ledgers:
            ledger.live_through(start, laptop.now)

    def mend_and_settle():
        for ledger in ledgers:
            ledger.broken = False
            ledger.write()
        live(laptop.serve, 120)

    while laptop.now < end:
        length, ledger = dice.uniform(60, 3 * DAY), dice.choice(ledgers)
        match dice.choice(["sleep", "off", "stopped", "ahead", "back", "edit", "pause", "break", "crash"]):
            case "sleep":
                live(laptop.sleep, length)
            case "off":
                live(laptop.reboot, length)
            case "stopped":
                live(laptop.idle, length)
            case "ahead":
                live(laptop.step_clock, length)
            case "back":
                # Over a stretch that was served, so that each fire in it has a record of its own.
                mend_and_settle()
                live(laptop.serve, length)
                laptop.step_clock(-dice.uniform(1, length))
                laptop.tick()
                live(dice.choice([laptop.serve, laptop.sleep]), length)
            case "edit":
                mend_and_settle()
                ledger.schedule = dice.choice(list(SCHEDULES))
                ledger.write()
            case "pause":
                mend_and_settle()
                ledger.enabled = not ledger.enabled or dice.random() < 0.5
                ledger.write()
            case "break":
                ledger.broken = True
                ledger.write()
            case "crash":
                live(laptop.idle, length / 4)
                laptop.tick()
                laptop.kill_supervisors()
        live(laptop.serve, dice.choice([5, 600, DAY]), dice.choice([Status.SUCCESS, Status.FAILED]))
    mend_and_settle()

    assert set(Counter((run.workflow, run.due_at) for run in laptop.started).values()) == {1}
    for ledger in ledgers:
        records = sorted(laptop.runs(ledger.id), key=lambda run: run.due_at)
        assert len(ledger.due) > 50
        assert not any(run.open for run in records)
        # Each record stands for its own fire and the `missed` ones just before it; together they tile the year.
        due, position = sorted(ledger.due), -1
        for run in records:
            position += run.missed + 1
            assert due[position] == run.due_at
        assert position == len(due) - 1
