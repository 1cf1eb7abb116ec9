import signal
import sys

import pytest

from px0.actions import channels, desktop
from px0.actions.failure import ActionError
from px0.actions.message import DESKTOP, Message, Route
from px0.config import Config
from px0.workflow.model import Loudness
from tests.support.desktop import desktop_session
from tests.support.home import until
from tests.support.sending import deliver, queue_alerts, sql


@pytest.fixture
def session(home, monkeypatch):
    with desktop_session() as made:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", made.address)
        yield made


def test_dunst_receives_a_reminder_where_the_bus_address_is_unset_as_under_cron(home, session):
    session.start_dunst()
    del home.env["DBUS_SESSION_BUS_ADDRESS"]
    home.env["XDG_RUNTIME_DIR"] = str(session.folder)
    home.workflow("tea", "notify: {title: 'It is {{ workflow }} time', body: <b>hot</b>, loudness: loud}")
    home.px0("workflows", "run", "tea")
    assert until(lambda: session.shown) == [("It is tea time", "&lt;b&gt;hot&lt;/b&gt;", "CRITICAL")]
    assert channels.why_undeliverable(Config(), Route(DESKTOP)) is None


def test_a_burst_of_alerts_is_a_few_popups_and_holds_up_no_reminder(home, session):
    session.start_dunst()
    queue_alerts(home, *((f"w{n}", f"w{n} cannot be loaded") for n in range(100)))
    deliver(home)
    queue_alerts(home, *((f"w{n}", f"w{n} failed") for n in range(4)))
    deliver(home)
    queue_alerts(home, ("late", "late failed"))
    deliver(home)
    until(lambda: len(session.shown) == 5)
    assert session.shown[0][0] == "px0 has 100 alerts"
    assert sql(home, "SELECT workflow FROM deliveries WHERE next_at") == [("late",)]
    home.workflow("tea", "notify: Tea")
    home.px0("workflows", "run", "tea", env={"DBUS_SESSION_BUS_ADDRESS": session.address})
    until(lambda: session.shown[-1][0] == "Tea")
    sql(home, "DELETE FROM meta WHERE key = 'popups'")
    deliver(home, waited=True)
    until(lambda: session.shown[-1][0] == "late failed")


def test_a_missing_or_frozen_server_is_a_failure(session, monkeypatch):
    assert "no notification server" in channels.why_undeliverable(Config(), Route(DESKTOP))
    session.start_dunst()
    monkeypatch.setattr(desktop, "PATIENCE", 0.3)
    session.dunst.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(ActionError, match="does not answer"):
            desktop.show(Message("hello"))
    finally:
        session.dunst.send_signal(signal.SIGCONT)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a session bus")
def test_with_no_bus_the_failure_is_visible(home):
    home.workflow("tea", "notify: Tea\nretry: {max_attempts: 1}")
    done = home.px0("workflows", "run", "tea", "--scheduled", expect=1)
    assert "tea failed: there is no desktop session" in done.stderr
    assert "an alert could not be delivered: there is no desktop" in home.px0("status", expect=None).stdout


def test_osascript_gets_the_words_as_arguments():
    argv = desktop.osascript_argv('-e " & quit', "text", Loudness.QUIET)
    assert argv[-3:] == ["--", '-e " & quit', "text"]
    assert "quit" not in " ".join(argv[:-3])


def test_a_reminder_that_no_desktop_could_show_is_warned_of(home):
    def desktop_checks():
        return [check for check in home.json("doctor", expect=1)["checks"] if check["name"] == "desktop"]

    assert "--channel" in home.px0("remind", "Bread", "--in", "1h", "--name", "a").stderr
    assert [check["status"] for check in desktop_checks()] == ["failed"]
    home.px0("workflows", "edit", "a", "--set", "notify.channel=phone")
    assert desktop_checks() == []
