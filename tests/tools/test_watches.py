import json
import os
import signal
import threading
import time

import psutil
import pytest

from px0.durations import DAY, HOUR
from px0.state import sources
from px0.tools import calling, poller
from tests.support.home import until
from tests.support.sending import alerts_to, deliver, titles
from tests.support.servers import Recorder

CAT = "{watch: {command: cat source, every: 1h}}"


def test_two_thousand_items_and_then_one_more_make_one_run_with_that_one(home, watched):
    watched.define("{watch: {command: cat source, key: id, every: 1s}}")
    home.write("source", json.dumps([{"id": n, "views": 1} for n in range(2000)]))
    home.tick()
    assert home.runs() == []
    home.write("source", json.dumps([{"id": n, "views": 2} for n in range(2001)]))
    home.tick()
    assert watched.batches == [[{"id": 2000, "views": 2}]]
    assert [run.trigger for run in home.runs()] == ["watch"]
    assert "watch: w has 1 new item" in home.log()


def test_a_source_that_fails_or_is_empty_for_one_poll_fires_nothing(home, watched):
    watched.define(CAT)
    for content in (None, "a\nb\n", None, "a\nb\n", "", "a\nb\n", "b\n", "a\nb\n"):
        (home.path / "source").unlink(missing_ok=True)
        if content is not None:
            home.write("source", content)
        assert watched.poll() == []
        assert (watched.column("failures"), watched.column("ready")) == (content is None, 0)
    home.write("source", "a\nb\nc\n")
    assert watched.poll() == ["c"]


def test_a_failing_source_backs_off_and_shows_masked_in_status_and_once_in_the_log(home, watched):
    home.write(".env", "WORD=hunter2-hunter2\n")
    watched.define("""{watch: {command: 'echo "denied $WORD" >&2; exit 3', every: 1m}}""", "env_file: .env")
    watched.poll()
    watched.poll()
    assert watched.column("next_poll - polled_at") >= 120
    assert "exited with code 3: denied ********" in home.px0("status", expect=None).stdout
    assert home.log().count("watch: w cannot poll") == 1
    assert "hunter2" not in home.log()


def test_backoff_doubles_up_to_an_hour_or_the_interval():
    assert [poller.backoff(300, n) for n in (1, 2, 3, 5000)] == [300, 600, 1200, 3600]
    assert [poller.backoff(86400, n) for n in (1, 5000)] == [300, 86400]


@pytest.mark.parametrize(("gate", "first"), [("", "failed"), ("when: {check: test ! -e fail}", "skipped")])
def test_items_of_a_run_that_fails_or_is_skipped_join_the_next(home, watched, gate, first):
    watched.define(CAT, f"on_failure: {{notify: none}}\n{gate}")
    home.write("source", "a\n")
    watched.poll()
    home.write("source", "b\n")
    stopper = home.write("fail", "")
    watched.tick()
    stopper.unlink()
    home.write("source", "")
    watched.tick()
    assert [run.status for run in home.runs()] == [first, "success"]
    assert watched.batches == [["b"]]
    assert watched.poll() == []


def test_one_poll_starts_one_run_even_if_that_fails_before_the_poll_is_over(home, watched, monkeypatch):
    watched.define(CAT, "on_failure: {notify: none}")
    home.write("source", "a\n")
    watched.poll()
    home.write("source", "b\n")
    home.write("fail", "")
    watched.sql("UPDATE sources SET next_poll = 1e12")
    monkeypatch.setattr(poller.Poll, "_log", lambda *_: home.tick())
    assert watched.poll() == ["b"]
    assert ([run.status for run in home.runs()], watched.column("ready")) == (["failed"], 0)


def test_no_item_is_lost_when_the_daemon_is_killed_between_poll_and_run(home, watched):
    watched.define("{watch: {command: 'touch asked; until test -e go; do sleep .05; done; cat source'}}")
    home.write("source", "a\n")
    go = home.write("go", "")
    watched.poll()
    go.unlink()
    (home.path / "asked").unlink()
    home.write("source", "a\nb\n")
    watched.sql("UPDATE sources SET next_poll = 1")
    daemon = home.serve()
    until((home.path / "asked").exists)
    os.kill(daemon, signal.SIGKILL)
    go.touch()
    until(lambda: watched.column("ready"))
    home.write("source", "")
    home.tick()
    assert watched.batches == [["b"]]


def test_the_source_of_a_poller_that_died_is_polled_again(home, watched):
    watched.define(CAT)
    home.write("source", "a\n")
    watched.poll()
    home.write("source", "b\n")
    watched.sql("UPDATE sources SET poller = 'poller.dead'")
    watched.tick()
    assert watched.batches == [["b"]]


def test_a_poll_that_stops_between_batches_neither_loses_nor_repeats_an_item(home, watched, monkeypatch):
    watched.define(CAT)
    home.write("source", "")
    watched.poll()
    lines = [f"item {n}" for n in range(1200)]
    home.write("source", "\n".join(lines))
    with monkeypatch.context() as patch:
        patch.setattr(sources, "pause", lambda _: os.close(-1))
        with pytest.raises(OSError, match="Bad file"):
            watched.poll()
    assert watched.sql("SELECT count(*) FROM items") == [(500,)]
    assert watched.poll() == lines


def test_a_source_waits_for_its_interval_unless_the_clock_has_gone_back(home, watched):
    watched.define(CAT)
    home.write("source", "a\n")
    watched.poll()
    home.write("source", "b\n")
    home.tick()
    assert watched.batches == []
    watched.sql("UPDATE sources SET polled_at = polled_at + 1e6, next_poll = next_poll + 1e6")
    home.tick()
    assert watched.batches == [["b"]]


def test_a_new_source_or_a_pause_starts_a_baseline_but_another_edit_or_a_typo_does_not(home, watched):
    home.write("source", "a\n")
    home.write("other", "x\n")
    watched.define(CAT)
    watched.poll()
    watched.define("{watch: {command: cat other}}")
    assert watched.poll() == []
    watched.define("{watch: {command: cat other}}", "enabled: false")
    watched.track()
    home.write("other", "x\ny\n")
    watched.define("{watch: {command: cat other}}")
    assert watched.poll() == []
    watched.define("{wacth: {}}")
    watched.track()
    home.write("other", "x\ny\na\n")
    watched.define("{watch: {command: cat other, every: 9m}}")
    assert watched.poll() == ["a"]


@pytest.mark.parametrize(
    "edit", [("{watch: {command: cat other}}",), ("{watch: {command: ./slow}}", "enabled: no")]
)
def test_a_poll_counts_for_nothing_if_its_source_is_replaced_or_paused_meanwhile(home, watched, edit):
    home.write("slow", "#!/bin/sh\necho a", 0o700)
    watched.define("{watch: {command: ./slow}}")
    watched.poll()
    home.write("slow", "#!/bin/sh\ntouch asked; until test -e go; do sleep .05; done; echo b")
    polling = threading.Thread(target=watched.poll)
    polling.start()
    until((home.path / "asked").exists)
    watched.define(*edit)
    watched.track()
    home.write("go", "")
    polling.join()
    assert watched.sql("SELECT item FROM items") == []
    assert not watched.column("has_baseline")


def test_a_key_is_forgotten_long_after_it_left(home, watched):
    watched.define(CAT)
    home.write("source", "a\nb\n")
    watched.poll()
    home.write("source", "b\n")
    watched.poll()
    watched.sql("UPDATE seen SET mark = ? WHERE mark != ''", str(time.time() - sources.REMEMBERED_FOR - 9))
    watched.poll()
    assert watched.sql("SELECT key FROM seen") == [('"b"',)]


def test_only_so_many_keys_that_left_are_kept_but_all_for_a_day(monkeypatch):
    monkeypatch.setattr(sources, "MOST_REMEMBERED", 1)
    assert sources.forgettable({"old": 0, "recent": 99_000, "newest": 99_500}, 100_000) == ["old"]


def test_a_result_past_16_mib_is_refused(watched):
    watched.define("{watch: {command: 'yes'}}")
    assert watched.poll() == []
    assert "limit of 16 MiB" in watched.column("error")
    assert not watched.column("has_baseline")


def test_a_hanging_source_times_out_and_holds_up_no_other(home, watched, monkeypatch):
    monkeypatch.setattr(calling, "TIMEOUT", 2)
    home.workflow("a", "trigger: {watch: {command: sleep 999}}\nrun: 'true'")
    watched.define("{watch: {command: echo x}}")
    watched.poll()
    first, second = home.log().splitlines()
    assert "w has a baseline of 1 item" in first
    assert "a cannot poll its source: the command timed out" in second


def test_a_poll_has_the_environment_and_folder_of_its_workflow(home, watched):
    home.write(".env", "A=file\nB=file\n")
    home.write("sub/source", "")
    watched.define("{watch: {command: . ./source}}", "env: {B: own}\nenv_file: .env\nworkdir: sub")
    watched.poll()
    home.write("sub/source", "echo $A $B $PX0_WORKFLOW")
    assert watched.poll() == ["file own w"]


def test_a_source_that_keeps_failing_alerts_after_an_hour_then_daily_and_when_it_recovers(home, watched):
    def poll_after(wait):
        for key, value in watched.sql("SELECT key, value FROM meta WHERE key LIKE 'outage.%'"):
            earlier = [moment and moment - wait for moment in json.loads(value)]
            watched.sql("UPDATE meta SET value = ? WHERE key = ?", json.dumps(earlier), key)
        watched.poll()
        return watched.sql("SELECT count(*) FROM deliveries")[0][0]

    with Recorder() as server:
        alerts_to(home, server)
        watched.define(CAT)
        assert [poll_after(wait) for wait in (0, 0, 0, HOUR, HOUR, DAY, 0)] == [0, 0, 0, 1, 1, 2, 2]
        source = home.write("source", "a\n")
        assert [poll_after(0), poll_after(0)] == [3, 3]
        source.unlink()
        assert [poll_after(0), poll_after(DAY)] == [3, 3]
        deliver(home)
    assert titles(server) == ["w cannot poll its source", "w still cannot poll its source", "w has recovered"]
    assert "4 polls in a row failed: the command exited with code 1" in server.requests[0].json["message"]


def test_a_secret_that_a_source_quotes_percent_encoded_is_masked(home, watched):
    home.write(".env", "WORD=hunter2/hunter2+\n")
    home.write("complaint", "denied ?word=hunter2%2Fhunter2%2B")
    watched.define("{watch: {command: cat complaint >&2; exit 3}}", "env_file: .env")
    watched.poll()
    assert watched.column("error").endswith("denied ?word=********")


def test_the_polls_of_a_poller_that_is_killed_end_with_it(home, watched):
    watched.define("{watch: {command: 'echo $PPID $$ > pids; exec sleep 999'}}")
    home.px0("daemon", "tick")
    poller_pid, poll_pid = map(int, until(lambda: home.read("pids")).split())
    poll = psutil.Process(poll_pid)
    os.kill(poller_pid, signal.SIGKILL)
    until(lambda: poll not in home.processes())
