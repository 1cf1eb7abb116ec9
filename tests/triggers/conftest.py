from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from px0.triggers import cron, instant
from px0.triggers import rrule as rrules
from px0.triggers.timetable import Cursor, Timetable


@pytest.fixture(scope="session")
def timetable():
    """Builds a timetable from texts as users type them."""

    def build(*schedules, zone="UTC", every=None, at=None, rrule=None, until=None, anchor=0, offset=0):
        return Timetable(
            schedules=[cron.normalise(expression) for expression in schedules],
            every=every,
            at=at and instant.normalise_instant(at),
            rrule=rrule and rrules.normalise(rrule),
            until=until and instant.normalise_until(until),
            zone=ZoneInfo(zone),
            anchor=anchor,
            offset=offset,
        )

    return build


@pytest.fixture(scope="session")
def utc():
    return lambda text: int(datetime.fromisoformat(f"{text}Z").timestamp())


@pytest.fixture(scope="session")
def fires(utc):
    """A timetable's next fires after a UTC time, as UTC times to the minute."""

    def upcoming(table, after, count):
        found = list(islice(table.upcoming(Cursor.at(utc(after))), count))
        assert table.next_after(Cursor.at(utc(after))) == (found[0] if found else None)
        return [f"{datetime.fromtimestamp(fire, ZoneInfo('UTC')):%Y-%m-%dT%H:%M}" for fire in found]

    return upcoming
