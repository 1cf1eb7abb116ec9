import pytest

from px0.triggers.words import describe

NOTHING = {"schedules": [], "every": None, "at": None, "rrule": None}


@pytest.mark.parametrize(
    ("trigger", "words"),
    [
        ({}, ""),
        ({"schedules": ["0 17 * * 5"]}, "at 17:00 on Friday"),
        ({"schedules": ["30 0 9 * * *"]}, "every day at 09:00:30"),
        ({"schedules": ["0 0 1 * 1"]}, "at 00:00, on day 1 of the month, or on Monday"),
        ({"schedules": ["0 0 1-7 * */7"]}, "at 00:00, between day 1 and 7 of the month, if it is a Sunday"),
        ({"schedules": ["*/10 * * * * *"], "every": 5400}, "every 10 seconds; every 1 hour 30 minutes"),
        ({"every": 3600}, "every hour"),
        ({"at": "2027-03-01T09:00:00"}, "once, on Monday 2027-03-01 at 09:00"),
        ({"rrule": "FREQ=MONTHLY;BYDAY=-1FR;BYHOUR=17"}, "every month on the last Friday at 17:00"),
        (
            {"rrule": "DTSTART:20270301T090000Z\nRRULE:FREQ=DAILY;INTERVAL=3;COUNT=5"},
            "every 3 days at 09:00, from Monday 2027-03-01 at 09:00 UTC, 5 times",
        ),
    ],
)
def test_triggers_are_put_in_plain_words(trigger, words):
    assert describe(**NOTHING | trigger) == words
