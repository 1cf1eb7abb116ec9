"""Cron schedules against a model that looks at the clock once a minute, as cron itself does."""

import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise, takewhile
from zoneinfo import ZoneInfo

import pytest

from px0.triggers.timetable import Cursor

ZONES = (
    "Europe/Berlin", "Europe/Dublin", "America/New_York", "Australia/Lord_Howe", "America/Santiago",
    "America/Havana", "America/Nuuk", "Africa/Casablanca", "Africa/Cairo", "Pacific/Chatham",
    "Antarctica/Troll",
)  # fmt: skip
MINUTE, DAY = timedelta(minutes=1), 86400


def random_field(rng, low, high, likely):
    """A field's text and the values that it means."""
    one, (first, last) = rng.choice(likely), sorted(rng.randint(low, high) for _ in range(2))
    step = rng.randint(2, min(high, 20))
    return rng.choice(
        [
            ("*", range(low, high + 1)),
            (f"*/{step}", range(low, high + 1, step)),
            (f"{one}", [one]),
            (f"{one},{last}", [one, last]),
            (f"{first}-{last}", range(first, last + 1)),
            (f"{one},{first}-{last}/{step}", [one, *range(first, last + 1, step)]),
        ]
    )


def random_cron(rng, today):
    minute, hour = random_field(rng, 0, 59, [0, 15, 30, 45]), random_field(rng, 0, 23, [23, 0, 1, 2, 3])
    day = rng.choice([("*", range(32)), random_field(rng, 1, 31, [today])])
    weekday = rng.choice([("*", range(7)), random_field(rng, 0, 7, [6, 0, 7])])
    days_rule = all if "*" in (day[0][0], weekday[0][0]) else any
    weekdays = {number % 7 for number in weekday[1]}

    def matches(clock):
        return (
            clock.minute in minute[1]
            and clock.hour in hour[1]
            and days_rule((clock.day in day[1], clock.isoweekday() % 7 in weekdays))
        )

    return f"{minute[0]} {hour[0]} {day[0]} * {weekday[0]}", matches, "*" in (minute[0][0], hour[0][0])


def model(clocks, matches, wildcard):
    reached = clocks[0][1]
    for instant, clock in clocks[1:]:
        due = wildcard and matches(clock)
        while not wildcard and reached < clock:
            reached += MINUTE
            due = due or matches(reached)
        if due:
            yield instant


def days_with_a_clock_change(zone):
    start = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
    days = [datetime.fromtimestamp(start + number * DAY, zone) for number in range(366)]
    return [day for day, following in pairwise(days) if day.utcoffset() != following.utcoffset()]


@pytest.mark.parametrize("name", ZONES)
def test_next_fires_and_owed_counts_agree_with_the_model(timetable, name):
    rng, zone = random.Random(name), ZoneInfo(name)
    changes = days_with_a_clock_change(zone)
    assert len(changes) == 2
    for change in changes:
        start, end = int(change.timestamp()) - DAY, int(change.timestamp()) + 2 * DAY
        clocks = [
            (at, datetime.fromtimestamp(at, zone).replace(tzinfo=None)) for at in range(start, end + 1, 60)
        ]
        repeated_or_skipped = next(at for (_, old), (at, new) in pairwise(clocks) if new - old != MINUTE)
        for _ in range(30):
            crons = [random_cron(rng, change.day) for _ in range(rng.choice([1, 1, 2]))]
            texts, offset = [text for text, _, _ in crons], rng.choice([0, 0, 97])
            every_fire = sorted({fire + offset for _, *rule in crons for fire in model(clocks, *rule)})
            table = timetable(*texts, zone=name, offset=offset)
            near = repeated_or_skipped + rng.randint(-7200, 7200)
            for after in (
                start + offset,
                near,
                repeated_or_skipped + offset,
                repeated_or_skipped + offset - 1,
            ):
                cursor, now = Cursor.at(after), rng.uniform(after, end)
                expected = [fire for fire in every_fire if after < fire <= end]
                owed = [fire for fire in expected if fire <= now]
                assert list(takewhile(end.__ge__, table.upcoming(cursor))) == expected, (texts, after)
                assert table.next_after(cursor) == next(table.upcoming(cursor)), (texts, after)
                assert table.owed(cursor, now, 5) == (len(owed), owed[-5:]), (texts, after, now)
