import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from dateutil.rrule import rrulestr

from px0.triggers.rrule import has_start, normalise
from px0.triggers.timetable import Cursor


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("DTSTART=20270101T000000;FREQ=DAILY;INTERVAL=0", "INTERVAL goes from 1"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "never fires"),
        ("FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30", "never fires"),
        ("FREQ=MINUTELY;BYSETPOS=2", "never fires"),
        ("FREQ=SECONDLY;INTERVAL=2;BYSECOND=1", "never fires"),
        ("DTSTART=20270104T090000;FREQ=DAILY;INTERVAL=7;BYDAY=TU", "never fires"),
        ("DTSTART=20270104T090000;FREQ=DAILY;UNTIL=20260101", "never fires"),
        ("DTSTART=20270104T090000;FREQ=DAILY;COUNT=999999999", "limit of 100 years"),
        ("DTSTART=20270104T090000;FREQ=SECONDLY;INTERVAL=9999999999", "INTERVAL goes from 1"),
        ("DTSTART=20270104T090000;FREQ=YEARLY;INTERVAL=51", "limit of 50 years"),
        ("FREQ=WEEKLY;INTERVAL=2", "add a start"),
        ("FREQ=HOURLY;INTERVAL=5", "add a start"),
        ("FREQ=DAILY;COUNT=3", "add a start"),
        ("FREQ=DAILY;BYHOURS=9", 'did you mean "BYHOUR"'),
        ("FREQ=DAILY;BYHOUR=24", "BYHOUR goes from 0 to 23"),
        ("FREQ=WEEKLY;BYDAY=2MO", "needs FREQ=MONTHLY"),
        ("FREQ=DAILY\nEXDATE:20270101T000000", "has EXDATE"),
        ("DTSTART;TZID=Europe/Berln:20270101T090000\nRRULE:FREQ=DAILY", "Europe/Berlin"),
        ("", "has no FREQ"),
    ],
)
def test_a_wrong_or_endless_rule_is_refused_from_any_thread(rule, message):
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match=re.escape(message)):
        pool.submit(normalise, rule).result()


@pytest.mark.parametrize(("frequency", "step"), [("SECONDLY", 7), ("MINUTELY", 420), ("HOURLY", 25200)])
def test_a_start_decades_back_keeps_its_phase(timetable, utc, frequency, step):
    table = timetable(rrule=f"DTSTART:19700101T000000Z\nRRULE:FREQ={frequency};INTERVAL=7")
    now = utc("2027-01-01T00:00")
    assert table.next_after(Cursor.at(now)) == now - now % step + step
    assert table.owed(Cursor.at(0), now, 1) == (now // step, [now - now % step])


def test_equal_spellings_share_one_form():
    canonical = "DTSTART;TZID=Europe/Berlin:20270301T090000\nRRULE:FREQ=WEEKLY;BYDAY=MO,FR"
    spellings = [
        canonical,
        "rrule:byday=fr, mo;freq=weekly;interval=1;\r\ndtstart;tzid=europe/berlin:20270301t090000\r\n",
        "DTSTART;TZID=Europe/Berlin:20270301T090000 RRULE:FREQ=WEEKLY;BYDAY=MO,FR",
        "FREQ=WEEKLY;BYDAY=MO,FR;DTSTART=2027-03-01T09:00;TZID=Europe/Berlin",
    ]
    assert {normalise(spelling) for spelling in spellings} == {canonical}
    assert has_start(canonical)
    assert not has_start("FREQ=DAILY")


@pytest.mark.parametrize(
    ("rule", "after", "expected"),
    [
        ("FREQ=DAILY;BYHOUR=2;BYMINUTE=30", "2026-03-28T12:00", "2026-03-29T01:00 2026-03-30T00:30"),
        ("FREQ=DAILY;BYHOUR=2;BYMINUTE=30", "2026-10-24T12:00", "2026-10-25T00:30 2026-10-26T01:30"),
        ("FREQ=MINUTELY;INTERVAL=30", "2026-03-29T00:40", "2026-03-29T01:00 2026-03-29T01:30"),
        ("FREQ=WEEKLY", "2027-01-01T00:00", "2027-01-06T23:00 2027-01-13T23:00"),
        ("FREQ=MONTHLY;BYDAY=SU,1TU", "2027-01-01T00:00", "2027-01-02T23:00 2027-01-04T23:00"),
        ("DTSTART=20270301T090000Z;FREQ=DAILY", "2027-01-01T00:00", "2027-03-01T09:00 2027-03-02T09:00"),
        ("DTSTART;VALUE=DATE:20270301 FREQ=YEARLY", "2027-01-01T00:00", "2027-02-28T23:00 2028-02-29T23:00"),
        (
            "DTSTART;TZID=Asia/Tokyo:20270301T090000 FREQ=DAILY;COUNT=1",
            "2027-01-01T00:00",
            "2027-03-01T00:00",
        ),
        ("FREQ=DAILY;BYHOUR=23;UNTIL=20270101", "2027-01-01T00:00", "2027-01-01T22:00"),
        ("FREQ=HOURLY;UNTIL=20270101T010000Z", "2027-01-01T00:00", "2027-01-01T01:00"),
    ],
)
def test_a_rule_fires_on_the_right_clock(timetable, fires, rule, after, expected):
    assert fires(timetable(rrule=rule, zone="Europe/Berlin"), after, 2) == expected.split()


def random_rule(rng):
    """Always one that fires, since dateutil would search for ever otherwise."""
    frequency = rng.choice(["YEARLY", "MONTHLY", "WEEKLY", "DAILY", "HOURLY", "MINUTELY", "SECONDLY"])
    days = ["", "BYDAY=MO,WE,SU", "BYMONTHDAY=1,15,-1", "BYDAY=TU,FR;BYMONTH=1,2,6,12"]
    days += {
        "YEARLY": [
            "BYYEARDAY=1,100,-1",
            "BYWEEKNO=1,20,-1;BYDAY=MO,SU",
            "BYDAY=20MO,53FR,-53TU",
            "BYDAY=5SA;BYMONTH=12",
        ],
        "MONTHLY": ["BYDAY=2TU,-1FR", "BYDAY=FR;BYMONTHDAY=13", "BYDAY=-5MO"],
    }.get(frequency, [])
    parts = [
        f"FREQ={frequency};INTERVAL={rng.choice([1, 1, 11, 13])}",
        rng.choice(days),
        rng.choice(["", "BYHOUR=0,9,23"]),
        rng.choice(["", "BYMINUTE=5,59"]),
        rng.choice(["", "" if frequency == "SECONDLY" else "BYSECOND=0,30"]),
        rng.choice(["", "", "BYSETPOS=1,3", "BYSETPOS=-1,2"]),
        rng.choice(["", "WKST=SU"]),
        rng.choice(["", "", "COUNT=2"]),
    ]
    return ";".join(filter(None, parts))


@pytest.mark.parametrize("seed", range(3))
def test_rules_agree_with_dateutil(timetable, seed):
    rng, compared = random.Random(seed), 0
    for _ in range(100):
        rule, start = random_rule(rng), datetime(2020, 1, 1, tzinfo=UTC) + timedelta(0, rng.randrange(10**8))
        if "WEEKLY" in rule and "BYSETPOS" in rule:  # dateutil counts the first week's positions from DTSTART
            start -= timedelta((start.weekday() + ("WKST" in rule)) % 7)
        expected = [int(found.timestamp()) for found in islice(rrulestr(rule, dtstart=start), 12)]
        moments = [start.timestamp(), *expected]
        if max(moments) - min(moments) > 49 * 365 * 86400:
            continue
        table = timetable(rrule=f"DTSTART:{start:%Y%m%dT%H%M%S}Z\n{rule}", zone="Asia/Tokyo")
        assert list(islice(table.upcoming(Cursor.at(0)), 12)) == expected, (rule, start)
        assert [table.next_after(Cursor.at(fire)) for fire in expected[:-1]] == expected[1:], (rule, start)
        compared += 1
    assert compared > 70
