"""No workflow, gate or rival tick may stall the loop, spin it, or cost another workflow a fire."""

import socket
from datetime import UTC, datetime, timedelta

import pytest

from px0 import clock
from px0.daemon import claims, tracking
from px0.daemon.decide import decide
from px0.run import dispatch, plan
from px0.state import ticks
from tests.support.home import until

HOURLY = 'trigger: {schedule: "0 * * * *"}\n'


@pytest.fixture
def laptop(machine):
    return machine("2026-06-01T00:30")


@pytest.fixture
def address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


def waiting_for(name):
    return f'run: "while [ ! -e {name} ]; do sleep 0.1; done"\n'


def test_a_handlers_folder_that_cannot_be_read_fails_only_its_own_runs(home):
    home.write("handlers", "a file, not a folder")
    home.workflow("a", "trigger: {on_start: true}\nhandler: x")
    home.workflow("b", "trigger: {on_start: true}\nrun: 'true'")
    home.tick()
    assert {run.workflow: run.status for run in home.runs()} == {"a": "failed", "b": "success"}
    assert "handlers: Not a directory" in home.runs("a")[0].detail


@pytest.mark.parametrize(
    ("module", "function"), [(tracking, "timetable_of"), (claims, "timetable_of"), (plan, "_argv")]
)
def test_a_fault_of_px0s_own_in_one_workflow_stops_no_other(laptop, monkeypatch, module, function):
    real = getattr(module, function)

    def faulty(*arguments):
        if arguments[0] == "bad" or getattr(arguments[1], "run", "") == "bad":
            raise OverflowError
        return real(*arguments)

    for name in ("bad", "good"):
        laptop.workflow(name, f"{HOURLY}run: {name}")
    with monkeypatch.context() as patch:
        patch.setattr(module, function, faulty)
        laptop.serve("2h")
    assert [run.workflow for run in laptop.started] == ["good", "good"]
    assert "by a fault in px0: OverflowError" in laptop.db.value(
        "SELECT problems FROM catalog WHERE id = 'bad'"
    )

    laptop.workflow("bad", f"{HOURLY}run: mended")
    laptop.serve("1h")
    assert laptop.history("bad")[-1] == "06-01 03:00 success"


def test_long_lines_of_replays_are_looked_at_only_at_their_fronts(laptop, monkeypatch):
    laptop.workflow("a", "trigger: {every: 1h, catchup: all}\nrun: x")
    laptop.tick()
    laptop.idle("50h")
    laptop.tick()
    looks, admit = [], dispatch.admit
    monkeypatch.setattr(dispatch, "admit", lambda *arguments: looks.append(1) or admit(*arguments))
    laptop.drain()
    assert [run.due_at for run in laptop.started] == sorted(run.due_at for run in laptop.runs())
    assert len(looks) < 3 * 50


def test_late_runs_that_wait_to_retry_do_not_keep_other_late_runs_waiting(home, machine):
    home.config("runs: {max_late_parallel: 1}")
    past = machine("2020-01-01T00:00")
    past.workflow("a", "trigger: {at: 2020-01-01T01:00}\nrun: exit 1\nretry: {max_attempts: 2, backoff: 2d}")
    past.workflow("b", "trigger: {at: 2020-01-01T02:00}\nrun: 'true'")
    past.tick()
    home.serve()
    until(lambda: home.runs("b", "success"), 25)
    with home.access() as access:
        wait = access.db.value("SELECT json_extract(notes, '$.retry_at') - started_at FROM runs WHERE open")
    assert wait >= 2 * 86400


def test_files_are_still_looked_at_while_fires_are_due_without_a_break(home):
    # Skipped by their gate, so that they start no process.
    for number in range(160):
        home.workflow(f"w{number}", 'trigger: {schedule: "* * * * * *"}\nrun: "true"\nwhen: {not_before: 1d}')
    with home.access() as access:
        access.db.write_many(
            "INSERT INTO memory (workflow, skips_left) VALUES (?, 1000)", [(f"w{n}",) for n in range(160)]
        )
    home.serve()
    until(lambda: len(home.runs("w0")) > 1)
    home.workflow("new", "trigger: {on_start: true}\nrun: 'true'")
    until(lambda: home.runs("new"), 25)


def test_two_waiting_ticks_do_not_keep_waking_each_other(home):
    waiting = []
    for name in "ab":
        home.workflow(name, "trigger: {on_start: true}\n" + waiting_for("end"))
        waiting.append(home.spawn("daemon", "tick", "--wait"))
        until(lambda name=name: home.runs(name, "running"))
    before = ticks.marked_generation(home.store)[0]
    home.workflow("nap", "run: sleep 2")
    home.px0("workflows", "run", "nap")
    assert ticks.marked_generation(home.store)[0] - before < 40
    home.write("end", "")
    assert [tick.wait(60) for tick in waiting] == [0, 0]


def test_a_waiting_tick_follows_a_run_with_the_files_as_they_are_by_then(home):
    home.workflow("a", "trigger: {on_start: true}\nrun: \"echo 'enabled: false' > workflows/b.local.yaml\"")
    home.workflow("b", "trigger: {after: a}\nrun: 'true'")
    home.tick()
    assert [run.workflow for run in home.runs()] == ["a"]


def test_one_tick_gets_the_answer_that_a_gate_needs(home, address):
    home.workflow("a", f"trigger: {{on_start: true}}\nwhen: {{network: '{address}'}}\nrun: 'true'")
    assert "spawned a" in home.px0("daemon", "tick").stdout + home.log()


def test_a_held_fire_takes_a_fresh_answer_after_the_clock_has_gone_back(laptop):
    laptop.workflow("a", HOURLY + "run: x\nwhen: {ac_power: true}")
    laptop.serve("30m")
    laptop.step_clock(-600)
    laptop.db.write("INSERT INTO probes VALUES ('ac_power', 1, ?)", laptop.now - 3)
    assert len(laptop.tick()) == 1


def test_an_after_fire_survives_its_file_being_away_for_a_moment(laptop):
    laptop.workflow("a", HOURLY + "run: x")
    laptop.workflow("b", "trigger: {after: a}\nrun: x")
    laptop.tick()
    laptop.idle("30m")
    laptop.tick()
    (laptop.home.store.workflows / "b.yaml").unlink()
    laptop.drain()
    laptop.workflow("b", "trigger: {after: a}\nrun: x")
    laptop.drain()
    assert laptop.history("b") == ["06-01 01:00 success"]

    (laptop.home.store.workflows / "b.yaml").unlink()
    laptop.serve("3h")
    assert len(laptop.runs("b")) == 1


@pytest.mark.parametrize(("kind", "gap"), [("on_start", "reboot"), ("on_wakeup", "sleep")])
def test_a_boot_or_wake_after_until_fires_nothing(laptop, kind, gap):
    laptop.workflow("a", f"trigger: {{{kind}: true, until: 2026-06-01}}\nrun: x")
    laptop.drain()
    before = laptop.history()
    getattr(laptop, gap)("2d")
    laptop.drain()
    assert laptop.history() == before


def test_a_new_file_is_owed_from_its_own_time_though_other_fires_came_before_it_was_seen(machine):
    now = datetime.now(UTC).replace(microsecond=0)
    laptop = machine((now - timedelta(seconds=5)).isoformat())
    laptop.tick()
    laptop.workflow("a", f"trigger: {{at: '{(now + timedelta(minutes=5)).isoformat()}'}}\nrun: x")
    laptop.idle("10m")
    laptop.tick(rescan=False)
    assert len(laptop.tick()) == 1


def test_recent_runs_are_all_listed_after_the_clock_has_gone_back(home, machine):
    laptop = machine((datetime.now(UTC) - timedelta(hours=5)).isoformat())
    laptop.workflow("a", "trigger: {on_start: true}\nrun: x")
    laptop.drain()
    laptop.reboot(-3600)
    laptop.drain()
    assert len(home.json("runs", "list", "--since", "1d")) == 2


def test_a_removed_workflow_gets_no_record_for_a_boot_or_wake(laptop):
    laptop.workflow("a", "trigger: {on_start: true, on_wakeup: true}\nrun: x")
    laptop.drain()
    (laptop.home.store.workflows / "a.yaml").unlink()
    for gap in (laptop.idle, laptop.sleep, laptop.reboot):
        gap("1h")
        laptop.drain()
    assert len(laptop.runs()) == 1


@pytest.mark.parametrize(("overlap", "exit_code"), [("wait", 0), ("skip", 75)])
def test_a_claim_that_was_never_launched_does_not_block_manual_runs_for_ever(home, overlap, exit_code):
    home.workflow("a", f"trigger: {{on_start: true}}\noverlap: {overlap}\nrun: 'true'")
    with home.access() as access:
        moment = clock.read()
        decide(access.db, access.config, moment._replace(wall=moment.wall - 60), access.zone, rescan=True)
    home.px0("workflows", "run", "a", expect=exit_code)
    until(lambda: home.runs("a")[0].status == "success", 20)
