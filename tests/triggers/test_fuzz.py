"""Whatever is typed gives a result that works or a ValueError of px0's own that quotes it."""

import random
from itertools import islice
from zoneinfo import ZoneInfo

from px0 import durations
from px0.triggers import cron, instant, rrule
from px0.triggers.english import read_timing
from px0.triggers.timetable import Cursor
from px0.triggers.words import describe

NOW, ZONE = 1_800_000_000, "America/Santiago"
NOISE = [*"0179 */-,#:;=.LWTZ?@\t\n\0²٣ſİ“", "", "", "9" * 20, "9" * 5000]
NOTHING = {"schedules": [], "every": None, "at": None, "rrule": None}


def accepted(read, make, tries):
    """Pairs of a text and its result. A third of the texts are damaged first."""
    rng, results = random.Random(tries), []
    for _ in range(tries):
        text = make(rng)
        if rng.random() < 1 / 3:
            position = rng.randint(0, len(text))
            text = text[:position] + rng.choice(NOISE) + text[position + rng.randint(0, 1) :]
        try:
            results.append((text, read(text)))
        except ValueError as error:
            if not str(error).startswith('"'):
                raise AssertionError(text) from error
    assert len(results) > tries / 30
    return results


def test_any_cron_expression():
    times = "* * */5 0 7 1-5 22-2 5/7 */15,7 3-3/2 0-23"
    choices = [times, times, "* * ? 1 31 L 15W 1,L */2 */31,L 1-31", "* * 2 feb-dec 12/3 nov-feb/2 */12"]
    choices += ["* * ? 7 0-7 7-2 5L 1#5 */7 */3,2#2 6-0/2 sun/2 0-6,5L"]

    def make(rng):
        fields = [times, *choices, "* 2028 2030-2099/7 */5 1970"][
            slice(*rng.choice([(1, 6), (0, 6), (0, 7)]))
        ]
        return " ".join(rng.choice(field.split()) for field in fields)

    for text, canonical in accepted(cron.normalise, make, 1500):
        assert cron.normalise(canonical) == canonical, text
        as_typed, tidied = (
            cron.parse(each).batches(NOW, NOW + 10**8, ZoneInfo(ZONE)) for each in (text, canonical)
        )
        assert list(islice(as_typed, 9)) == list(islice(tidied, 9)), text
        assert cron.parse(text).follows_wall == cron.parse(canonical).follows_wall, text
        assert describe(**NOTHING | {"schedules": [canonical]})


def test_any_rule(timetable):
    parts = [
        "INTERVAL=2", "INTERVAL=86401", "INTERVAL=0", "COUNT=9", "COUNT=100000", "UNTIL=20300101",
        "UNTIL=99970101T000000Z", "BYDAY=MO,1TU", "BYDAY=-53SU", "BYDAY=FR", "BYMONTH=2", "BYMONTHDAY=29",
        "BYMONTHDAY=-31", "BYYEARDAY=366", "BYWEEKNO=53,-53", "BYHOUR=0,23", "BYMINUTE=59", "BYSECOND=1,2",
        "BYSETPOS=2", "BYSETPOS=-366,1", "WKST=TH", "DTSTART=19000101T000000Z", "DTSTART=20240229T235959",
        "DTSTART=99971231", "DTSTART;TZID=Pacific/Apia:20111230T120000",
    ]  # fmt: skip
    frequencies = ["YEARLY", "MONTHLY", "WEEKLY", "DAILY", "HOURLY", "MINUTELY", "SECONDLY"]

    def make(rng):
        return ";".join([f"FREQ={rng.choice(frequencies)}", *rng.sample(parts, rng.randint(0, 4))])

    for text, canonical in accepted(rrule.normalise, make, 600):
        assert rrule.normalise(canonical) == canonical, text
        table = timetable(rrule=canonical, zone=ZONE, anchor=NOW)
        found = list(islice(table.upcoming(Cursor.at(NOW)), 3))
        assert table.owed(Cursor.at(NOW), found[-1] if found else NOW + 10**8, 3) == (len(found), found), text
        assert describe(**NOTHING | {"rrule": canonical})


def test_any_line_of_english(timetable):
    words = [
        "every", "every", "every other", "at", "in", "on", "the", "and", "next", "this", "day", "week",
        "2 months", "3 days", "0 hours", "15 minutes", "90m", "9999w", "hourly", "daily", "monthly",
        "yearly", "friday", "mon-thu", "weekdays", "sat and sun", "tomorrow", "tonight", "today", "morning",
        "night", "9am", "at 9am", "at 5pm", "at 17:30", "at 8:45 and noon", "midnight", "5", "99:99", ":15",
        "from 9am to 5pm", "1st", "0th", "31st", "last", "fifth", "of the month", "feb 29",
        "31 december 9999", "2027-03-01", "0000-01-01", "03/04", "in 2 days", "ago",
    ]  # fmt: skip

    def make(rng):
        return " ".join(rng.choices(words, k=rng.randint(0, 4)))

    for text, keys in accepted(lambda text: read_timing(text, NOW, ZoneInfo(ZONE)), make, 12000):
        schedules = keys.pop("schedule", [])
        if "every" in keys:
            keys["every"] = durations.seconds(keys["every"])
        table = timetable(*[schedules] if isinstance(schedules, str) else schedules, **keys, zone=ZONE)
        assert table.next_after(Cursor.at(NOW)) > NOW, text


def test_any_instant():
    def make(rng):
        day = rng.choice(["2027-03-01", "1970-01-01", "9997-12-31", "20270301"])
        return (
            day
            + rng.choice(["", "T09:00", " 9:00:59.5", "T24:00", "T0900"])
            + rng.choice(["", "Z", "-23:59"])
        )

    for text, canonical in accepted(instant.normalise_until, make, 3000):
        assert instant.resolve(canonical, ZoneInfo(ZONE)) == instant.resolve(text, ZoneInfo(ZONE))


def test_any_duration():
    def make(rng):
        numbers, units = (
            ["0", "1", "90", "1.5", "999999999999", ""],
            ["s", "m", " min ", "h, ", "w and ", "ms", ""],
        )
        return "".join(rng.choice(numbers) + rng.choice(units) for _ in range(rng.randint(0, 3)))

    for text, length in accepted(durations.seconds, make, 3000):
        assert 0 <= length <= durations.LONGEST, text
