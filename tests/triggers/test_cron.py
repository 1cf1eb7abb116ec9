import re

import pytest

from px0.triggers.cron import normalise


@pytest.mark.parametrize(
    ("expression", "zone", "after", "expected"),
    [
        ("0 8 * * 1", "Europe/Amsterdam", "2017-10-29T00:00", "2017-10-30T07:00 2017-11-06T07:00"),
        ("30 * * * *", "Europe/Helsinki", "2017-10-29T01:45", "2017-10-29T02:30"),
        ("30 2 * * *", "Europe/Berlin", "2026-10-24T12:00", "2026-10-25T00:30 2026-10-26T01:30"),
        ("30 2 * * *", "Europe/Berlin", "2026-10-25T01:10", "2026-10-26T01:30"),
        ("30 2 * * *", "Europe/Berlin", "2026-03-28T12:00", "2026-03-29T01:00 2026-03-30T00:30"),
        ("0,30 2,3 * * *", "Europe/Berlin", "2026-03-28T12:00", "2026-03-29T01:00 2026-03-29T01:30"),
        ("*/30 2 * * *", "Europe/Berlin", "2026-03-28T12:00", "2026-03-30T00:00"),
        ("30 * * * *", "Europe/Berlin", "2026-10-25T00:00", "2026-10-25T00:30 2026-10-25T01:30"),
        ("0 9 * * *", "Pacific/Apia", "2011-12-29T20:00", "2011-12-30T10:00 2011-12-30T19:00"),
    ],
)
def test_clock_changes_follow_debian_cron(timetable, fires, expression, zone, after, expected):
    assert fires(timetable(expression, zone=zone), after, len(expected.split())) == expected.split()


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ("13 * 5", "2027-01-08 2027-01-13 2027-01-15"),
        ("*/2 * 1", "2027-01-11 2027-01-25 2027-02-01"),
        ("30 2 1", "2027-02-01 2027-02-08"),
        ("29 2 *", "2028-02-29 2032-02-29"),
        ("29 2 */7", "2032-02-29 2060-02-29"),
        ("L * *", "2027-01-31 2027-02-28"),
        ("1W 5 *", "2027-05-03 2028-05-01"),
        ("31W * *", "2027-01-29 2027-03-31"),
        ("* * 5L", "2027-01-29 2027-02-26"),
        ("* * mon#5", "2027-03-29 2027-05-31"),
        ("* * 0,2#1", "2027-01-03 2027-01-05 2027-01-10"),
    ],
)
def test_day_fields_pick_their_days(timetable, fires, days, expected):
    found = fires(timetable(f"0 0 {days}"), "2027-01-02T00:00", len(expected.split()))
    assert [fire[:10] for fire in found] == expected.split()


def test_a_schedule_ends_with_its_last_year(timetable, fires):
    assert fires(timetable("0 0 0 1 1 ? 2030"), "2027-01-02T00:00", 3) == ["2030-01-01T00:00"]


@pytest.mark.parametrize(
    ("canonical", "others"),
    [
        (
            "0 0 * * *",
            ["@daily", " @MIDNIGHT ", "0 0 0 * * *", "00\t00  * * ?", "0 0 0 * * * *", "0 0 1-31 * 1"],
        ),
        ("0 5 * * *", ["0 5-5 * * *", "0 5 * 1-12 0-7"]),
        ("0 9 * * 1-5", ["0 9 * * MON-FRI", "0 9 * * Monday - Friday", "0 9 * * 5, 4,3,2,1"]),
        ("0 9 * 1 0", ["0 9 * January 7", "0 9 * jan-jan sun-sun", "0 9 * 1 7-7"]),
        ("*/15 * * * *", ["0,15,30,45 * * * *", "0/15 */1 * * *", "0-59/15 * * * *"]),
        ("0 0-2,22,23 * * 0,5,6", ["0 22-2 * * fri-sun"]),
        ("0 0-23 * * *", ["0 0-11,12-23 * * *"]),
        ("*/10 * * * * *", ["*/10 * * * * * *"]),
    ],
)
def test_equal_spellings_share_one_form(canonical, others):
    assert {normalise(spelling) for spelling in (canonical, *others)} == {canonical}


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("0 25 * * *", '"0 25 * * *" has hour 25; hours go from 0 to 23'),
        ("0 0 0 * *", "has day of month 0"),
        ("0 0 30 2 *", "never fires"),
        ("0 0 30W 2 *", "never fires"),
        ("0 0 0 29 2 * 2027", "never fires"),
        ("R * * * *", "jitter"),
        ("*/90 * * * *", 'use "every"'),
        ("*/0 * * * *", "step of 0"),
        ("@reboot", "on_start: true"),
        ("@dayly", 'did you mean "@daily"'),
        ("0 9 * *", "has 4 fields"),
        ("0 9 * * funday", "from sun to sat"),
        ("0 9 * * 1#6", "from 1 to 5"),
        ("0 9 * * 1–5", "U+2013"),
        ("1," * 600, "limit of 1000"),
    ],
)
def test_a_wrong_expression_is_refused_with_its_cause(expression, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        normalise(expression)
