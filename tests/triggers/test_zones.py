import time
from datetime import datetime, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest

from px0.triggers.zones import machine_zone, zone_named

TOKYO = files("tzdata") / "zoneinfo" / "Asia" / "Tokyo"


@pytest.fixture
def zone_under():
    with pytest.MonkeyPatch.context() as patch:

        def read(setting):
            patch.setenv("TZ", str(setting))
            return machine_zone()

        yield read
    time.tzset()


def offsets(zone):
    return [datetime(2027, month, 1, tzinfo=zone).utcoffset() / timedelta(hours=1) for month in (1, 7)]


def test_a_name_may_have_any_case_and_stray_spaces():
    assert zone_named(" america / new york ").key == "America/New_York"


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Europe/Berln", '"Europe/Berlin"'),
        ("Tokyo", '"Asia/Tokyo"'),
        ("GMT+2", "IANA"),
        ("../x", "IANA"),
        ("", "IANA"),
    ],
)
def test_an_unknown_name_gets_a_hint(name, hint):
    with pytest.raises(ValueError, match=f"is not a time zone.*{hint}"):
        zone_named(name)


def test_the_machines_zone_is_read_again_on_every_call(zone_under):
    keys = [zone_under(setting).key for setting in ("Europe/London", ":America/New_York", "")]
    assert keys == ["Europe/London", "America/New_York", "UTC"]


def test_a_link_to_a_zone_file_names_the_zone(zone_under, tmp_path):
    (tmp_path / "localtime").symlink_to(TOKYO)
    assert zone_under(tmp_path / "localtime").key == "Asia/Tokyo"


def test_a_copied_zone_file_gives_a_named_zone_with_the_same_time(zone_under, tmp_path):
    (tmp_path / "localtime").write_bytes(TOKYO.read_bytes())
    assert offsets(ZoneInfo(zone_under(tmp_path / "localtime").key)) == [9, 9]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("CET-1CEST,M3.5.0,M10.5.0/3", [1, 2]),
        ("XXX3", [-3, -3]),
        ("No/Such_Zone", [0, 0]),
        ("/missing", [0, 0]),
    ],
)
def test_a_tz_that_is_no_name_is_read_as_the_system_reads_it(zone_under, setting, expected):
    assert offsets(ZoneInfo(zone_under(setting).key)) == expected
