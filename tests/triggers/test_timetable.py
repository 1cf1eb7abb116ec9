import random
import re
from fractions import Fraction
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from px0.triggers import instant
from px0.triggers.timetable import Cursor, jitter_offset

NEW_YORK, LONDON = ZoneInfo("America/New_York"), ZoneInfo("Europe/London")
DAILY_AT_NINE = [{"schedule": "0 9 * * *"}, {"rrule": "FREQ=DAILY;BYHOUR=9"}]


def in_zone(timetable, zone, schedule=None, **others):
    return timetable(*[schedule] if schedule else [], zone=zone.key, **others)


@pytest.mark.parametrize("trigger", DAILY_AT_NINE)
def test_after_a_move_to_london_nine_oclock_is_londons(timetable, utc, trigger):
    cursor = Cursor.at(utc("2026-06-01T13:00")).moved(NEW_YORK, LONDON)
    owed = in_zone(timetable, LONDON, **trigger).owed(cursor, utc("2026-06-02T23:00"), 9)
    assert owed == (1, [utc("2026-06-02T08:00")])


@pytest.mark.parametrize("trigger", [*DAILY_AT_NINE, {"at": "2026-06-01T09:00"}])
def test_moving_west_does_not_repeat_a_fixed_time(timetable, utc, trigger):
    cursor = Cursor.at(utc("2026-06-01T08:00")).moved(LONDON, NEW_YORK).advanced(utc("2026-06-01T10:00"))
    assert in_zone(timetable, NEW_YORK, **trigger).owed(cursor, utc("2026-06-01T23:00"), 9).total == 0


@pytest.mark.parametrize("trigger", [*DAILY_AT_NINE, {"at": "2026-06-01T09:00"}])
def test_moving_east_owes_the_fixed_time_that_was_jumped_over(timetable, utc, trigger):
    now = utc("2026-06-01T11:00")
    cursor = Cursor.at(now).moved(NEW_YORK, LONDON)
    assert in_zone(timetable, LONDON, **trigger).owed(cursor, now, 9) == (1, [utc("2026-06-01T08:00")])


@pytest.mark.parametrize("trigger", [{"schedule": "0 * * * *"}, {"every": 3600}, {"at": "2026-06-01T09:00Z"}])
def test_a_move_leaves_real_time_triggers_alone(timetable, utc, trigger):
    cursor = Cursor.at(utc("2026-06-01T08:00")).moved(LONDON, NEW_YORK)
    assert in_zone(timetable, NEW_YORK, **trigger).next_after(cursor) == utc("2026-06-01T09:00")


def test_a_move_during_the_repeated_hour_does_not_repeat_its_first_pass(timetable, utc):
    cursor = Cursor.at(utc("2026-10-25T01:10")).moved(LONDON, NEW_YORK)
    assert timetable("30 1 * * *", zone=NEW_YORK.key).next_after(cursor) == utc("2026-10-26T05:30")


@pytest.mark.parametrize("every", ["1", "1.5", "1.001", "7", "5400", "86400", "100.007", "604800.5"])
def test_an_interval_counts_from_its_anchor(timetable, every):
    rng, step = random.Random(every), Fraction(every)
    table = timetable(every=float(every), anchor=1000.9, zone="Europe/Berlin")
    expected = [1000 + int(number * step) for number in range(1, 3001)]
    assert list(islice(table.upcoming(Cursor.at(0)), 3000)) == expected
    for _ in range(20):
        after, now = sorted(rng.uniform(0, expected[-1]) for _ in range(2))
        owed = [fire for fire in expected if after < fire <= now]
        assert table.owed(Cursor.at(after), now, 3) == (len(owed), owed[-3:])


def test_one_instant_fires_once_however_many_triggers_name_it(timetable, fires):
    table = timetable("0 * * * *", "0 */2 * * *", every=5400, at="1970-01-01T01:00", rrule="FREQ=HOURLY")
    assert [fire[11:] for fire in fires(table, "1970-01-01T00:00", 4)] == ["01:00", "01:30", "02:00", "03:00"]
    assert table.owed(Cursor.at(0), 3 * 3600, 0) == (4, [])


def test_ten_years_of_seconds_are_counted_exactly(timetable, utc):
    after, now = utc("2017-01-01T00:00"), utc("2027-01-01T00:00")
    table = timetable("* * * * * *", "30 2 * * *", every=7, zone="Europe/Berlin")
    assert table.owed(Cursor.at(after), now + 0.5, 2) == (now - after, [now - 1, now])


def test_nothing_is_owed_while_the_clock_is_behind_the_cursor(timetable):
    assert timetable("* * * * *", every=1).owed(Cursor.at(9000), 100, 5) == (0, [])


def test_a_bare_until_date_lasts_to_the_end_of_that_day(timetable, fires, utc):
    table = timetable("0 0,23 * * *", until="2027-03-01", zone="Europe/Berlin")
    assert fires(table, "2027-03-01T00:00", 5) == ["2027-03-01T22:00"]
    assert table.ends_at == utc("2027-03-01T22:59:59")


def test_jitter_moves_every_fire_but_never_past_until(timetable, fires):
    table = timetable("0 * * * *", until="2027-03-01T02:00", offset=300)
    assert fires(table, "2027-03-01T00:01", 5) == ["2027-03-01T00:05", "2027-03-01T01:05"]


def test_jitter_is_spread_over_its_range_and_does_not_depend_on_the_process():
    assert {jitter_offset(f"job-{number}", 10) for number in range(200)} == set(range(10))
    assert jitter_offset("123456789", 1000) == 262  # the CRC-32 check value is 3421780262
    assert jitter_offset("backup", 0) == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-03-01 9:00", "2027-03-01T08:00"),
        (" 2027-03-01t09:00:00.5z ", "2027-03-01T09:00"),
        ("2027-03-01 09:00 UTC", "2027-03-01T09:00"),
        ("20270301T090000-0500", "2027-03-01T14:00"),
        ("2026-03-29T02:30", "2026-03-29T01:00"),
        ("2026-10-25T02:30", "2026-10-25T00:30"),
        ("2027-03-01", "2027-02-28T23:00"),
    ],
)
def test_an_instant_is_read_in_the_zone_unless_it_has_an_offset(utc, text, expected):
    assert instant.resolve(instant.normalise_until(text), ZoneInfo("Europe/Berlin")) == utc(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("09:00", "has no date"),
        ("2027-03-01", "has no time of day"),
        ("2027-03-01+01:00", "is not an ISO 8601 time"),
        ("2027-02-30T09:00", "is not a real date"),
        ("0001-01-01T00:00", "years go from 1970"),
    ],
)
def test_a_wrong_instant_is_refused_with_its_cause(text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        instant.normalise_instant(text)
