import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from px0.triggers.english import read_timing

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY_NOON = datetime(2027, 3, 24, 12, tzinfo=BERLIN).timestamp()  # summer time starts that Sunday


def read(text):
    return read_timing(text, WEDNESDAY_NOON, BERLIN)


@pytest.mark.parametrize(
    ("text", "schedule"),
    [
        ("0 9  * * MON", "0 9 * * MON"),
        ("@daily", "@daily"),
        ("Every Friday at 5 P.M.", "0 17 * * 5"),
        ("fridays at 17:30", "30 17 * * 5"),
        ("weekdays at 8:45", "45 8 * * 1-5"),
        ("weekends at 12am", "0 0 * * 0,6"),
        ("fri-mon 9am", "0 9 * * 0,1,5,6"),
        ("daily at noon", "0 12 * * *"),
        ("every evening at seven", "0 19 * * *"),
        ("mon and thu at 9am and 5pm", "0 9,17 * * 1,4"),
        ("every day at 9:30 and 5pm", ["30 9 * * *", "0 17 * * *"]),
        ("the 1st of every month at 9am", "0 9 1 * *"),
        ("monthly on the 15th and last day at 9am", "0 9 15,L * *"),
        ("the last friday of the month at 5pm", "0 17 * * 5L"),
        ("first and third monday of each month at 9am", "0 9 * * 1#1,1#3"),
        ("every year on march 1 at 9am", "0 9 1 3 *"),
        ("hourly", "0 * * * *"),
        ("hourly at :15", "15 * * * *"),
        ("every 15 minutes on weekdays", "*/15 * * * 1-5"),
        ("every 30 minutes from 9am to 5pm", ["0,30 9-16 * * *", "0 17 * * *"]),
    ],
)
def test_a_habit_becomes_cron(text, schedule):
    assert read(text) == {"schedule": schedule}


@pytest.mark.parametrize(
    ("text", "every"),
    [
        ("every 90m", "90m"),
        ("every 1 hour and 30 minutes", "1h30m"),
        ("every half hour", "30m"),
        ("every second", "1s"),
    ],
)
def test_a_length_alone_is_a_true_interval(text, every):
    assert read(text) == {"every": every}


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("30m", "2027-03-24T12:30:00+01:00"),
        ("in 30m", "2027-03-24T12:30:00+01:00"),
        ("in an hour", "2027-03-24T13:00:00+01:00"),
        ("5pm", "2027-03-24T17:00:00+01:00"),
        ("at 9am", "2027-03-25T09:00:00+01:00"),
        ("tomorrow 9am", "2027-03-25T09:00:00+01:00"),
        ("tonight at 8", "2027-03-24T20:00:00+01:00"),
        ("tonight at midnight", "2027-03-25T00:00:00+01:00"),
        ("wednesday at 9am", "2027-03-31T09:00:00+02:00"),
        ("next monday at 9am", "2027-03-29T09:00:00+02:00"),
        ("in 5 days at 9am", "2027-03-29T09:00:00+02:00"),
        ("march 1 at 9am", "2028-03-01T09:00:00+01:00"),
        ("9am on 4 april 2027", "2027-04-04T09:00:00+02:00"),
        ("2027-04-01 09:00", "2027-04-01T09:00:00+02:00"),
        ("2027-04-01T09:00Z", "2027-04-01T11:00:00+02:00"),
    ],
)
def test_a_single_time_becomes_an_instant_with_its_offset(text, at):
    assert read(text) == {"at": at}


def test_what_cron_cannot_say_becomes_a_rule_that_starts_at_its_first_fire(timetable, fires):
    table = timetable(**read("every other monday at 5pm"), zone=BERLIN.key)
    assert fires(table, "2027-03-24T11:00", 2) == ["2027-03-29T15:00", "2027-04-12T15:00"]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("at 5", "write 5am or 5pm"),
        ("daily at 5:30 and 6:30pm", "write 5:30am or 5:30pm"),
        ("03/04", "name the month"),
        ("next friday at 9am", "2027-03-26 or 2027-04-02"),
        ("friday at midnight", '"2027-03-26 00:00" or "2027-03-27 00:00"'),
        ("every second tuesday at 9am", "every other"),
        ("today 9am", "in the past"),
        ("yesterday at 9am", "in the past"),
        ("2020-01-01T09:00", "in the past"),
        ("tomorrow", "needs one time of day"),
        ("every monday", "needs a time of day"),
        ("weekly at 9am", "which day of the week"),
        ("every mondy at 9am", 'did you mean "monday"'),
        ("weekdays except friday at 9am", '"except"'),
        ("tomorrow at 9am utc", '"utc"'),
        ("mon at 9am and thu at 5pm", '"thu" apart from the rest'),
        ("every 15 minutes in the morning", "when in the morning"),
        ("every 7 minutes on mondays", "does not divide"),
        ("every day at 9am tomorrow", "keep one"),
        ("monday 4 april at 9am", "another day of the week"),
        ("february 30 at 9am", "not a real date"),
        ("in 5", "has no unit"),
        ("every 500ms", "limit of 1s"),
        ("0 25 * * *", "hours go from 0 to 23"),
    ],
)
def test_an_unclear_or_past_timing_is_refused_with_the_remedy(text, remedy):
    with pytest.raises(ValueError, match=re.escape(remedy)):
        read(text)
