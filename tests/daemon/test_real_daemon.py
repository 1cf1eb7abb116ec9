"""A real daemon in a temporary home."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from px0 import journal
from px0.clock import iso
from px0.daemon import presence
from tests.support.home import PX0, until
from tests.support.kills import kill_daemons
from tests.support.programs import need

EVERY_SECOND = "trigger: {every: 1s}\noverlap: allow\nrun: echo >> ran\n"


def test_start_status_restart_and_stop(home):
    home.workflow("a", EVERY_SECOND)
    assert home.json("daemon", "status", expect=3)["running"] is False
    pid = home.serve()
    status = home.json("daemon", "status")
    assert (status["running"], status["pid"], status["workflows"][0]["id"]) == (True, pid, "a")
    assert home.serve() == pid
    assert "already" in home.px0("daemon", "serve", expect=5).stderr
    assert home.json("daemon", "tick")["ticked"] is False
    until(lambda: home.runs("a", "success"))
    assert home.json("status")["ok"]
    assert home.json("daemon", "restart")["pid"] != pid
    home.px0("daemon", "stop")
    home.px0("daemon", "stop", expect=3)
    log = home.px0("daemon", "logs").stdout
    assert re.search(
        r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00 tick: spawned a \(on-time\)$", log, re.MULTILINE
    )
    assert (log.count(" start: "), log.count(" stop: ")) == (2, 2)
    assert "px0 daemon start" in home.px0("status").stdout


def test_start_says_why_the_daemon_did_not_start(home):
    (home.store.locks / "doorbell").mkdir()
    assert "doorbell" in home.px0("daemon", "start", expect=1).stderr


def test_an_edit_takes_effect_without_waiting_for_a_tick_even_in_a_replaced_folder(home):
    home.config("daemon: {tick: 1h}")
    home.serve()
    for name in ("first", "second", "third"):
        home.workflow(name, f"trigger: {{every: 1s}}\nrun: touch {name}")
        until((home.path / name).exists)
        shutil.rmtree(home.store.workflows)


def test_an_edit_that_no_watcher_sees_takes_effect_at_the_next_tick(home):
    home.config("daemon: {tick: 2s}")
    target = home.write("elsewhere/a.yaml", "run: echo >> ran")
    (home.store.workflows / "a.yaml").symlink_to(target)
    home.serve()
    target.write_text(EVERY_SECOND)
    until(lambda: home.lines("ran"))


def test_a_run_outlives_the_daemon_and_records_itself(home):
    home.workflow("a", "trigger: {on_start: true}\nrun: until [ -e go ]; do sleep 0.05; done; exit 7")
    pid = home.serve()
    until(lambda: home.runs("a", "running"))
    os.kill(pid, signal.SIGKILL)
    home.write("go", "")
    assert until(lambda: home.runs("a", "failed"))[0].exit_code == 7


def test_a_daemon_killed_at_random_moments_loses_and_doubles_nothing(home):
    assert kill_daemons(home, times=6, seed=1) >= 20


def test_a_claim_that_was_never_launched_is_launched_once(home, machine):
    from px0 import clock
    from px0.daemon.decide import decide

    for number in range(10):
        home.workflow(f"job{number}", "trigger: {on_start: true}\nrun: echo $PX0_WORKFLOW >> ran")
    laptop = machine("2026-01-01T00:00")
    decide(laptop.db, laptop.config, clock.read(), laptop.zone, rescan=True)
    rivals = [home.spawn("daemon", "tick", "--wait") for _ in range(3)]
    assert [rival.wait() for rival in rivals] == [0, 0, 0]
    assert sorted(home.lines("ran")) == [f"job{number}" for number in range(10)]


def orphan_a_job(home, more=""):
    home.workflow("a", f"trigger: {{every: 1s}}\nrun: echo $$ >> pids; exec sleep 999\n{more}")
    daemon = home.serve()
    job = psutil.Process(int(until(lambda: home.lines("pids"))[0]))
    until(lambda: any(str(job.pid) in lock.read_text() for lock in home.store.scratch.glob("*.lock")))
    os.kill(daemon, signal.SIGKILL)
    job.parent().kill()
    until(lambda: not presence.find(home.store))
    home.serve()
    return job


def test_a_job_that_outlives_its_supervisor_is_interrupted_and_not_doubled(home):
    job = orphan_a_job(home)
    until(lambda: home.runs("a", "interrupted"))
    skipped = len(home.runs("a", "skipped"))
    until(lambda: len(home.runs("a", "skipped")) > skipped + 1)
    assert "interrupted" in home.px0("status").stdout
    assert len(home.lines("pids")) == 1
    job.kill()
    until(lambda: len(home.lines("pids")) == 2)


def test_the_timeout_still_holds_without_the_supervisor(home):
    job = orphan_a_job(home, "timeout: 4s")
    until(lambda: job not in home.processes())


def test_after_a_timeout_the_next_fire_runs(home):
    home.workflow("a", "trigger: {every: 1s}\ntimeout: 1s\nrun: sleep 999 & wait")
    home.serve()
    until(lambda: len(home.runs("a", "timeout")) >= 2)


def test_a_pid_file_that_names_another_process_is_not_believed(home):
    with subprocess.Popen(["sleep", "999"]) as bystander:
        presence.lock_path(home.store).write_text(json.dumps([bystander.pid, 0, "0.1.0"]))
        home.px0("daemon", "stop", expect=3)
        assert home.serve() != bystander.pid
        home.px0("daemon", "stop")
        assert bystander.poll() is None
        bystander.kill()


def test_a_broken_file_or_config_stops_no_other_workflow(home):
    home.workflow("a", EVERY_SECOND)
    home.workflow("typo", "trigger: {evry: 1s}\nrun: x")
    home.serve()
    home.config("daemon: {tikc: 1s}")
    until(lambda: "config.yaml:2" in home.log())
    count = len(home.lines("ran"))
    until(lambda: len(home.lines("ran")) > count)
    status = home.px0("status").stdout
    assert "workflows/typo.yaml:1: trigger.evry" in status
    assert "config.yaml:2: daemon.tikc" in status
    assert home.log().count("workflows/typo.yaml:1") == 1


def test_a_command_still_going_at_its_next_fire_is_stuck_also_once_its_budget_is_spent(home):
    home.workflow("a", "trigger: {every: 2s}\nwhen: {budget: 1s/1h}\nrun: sleep 999")
    home.serve()
    stuck = until(
        lambda: [problem for problem in home.json("status")["problems"] if problem["kind"] == "stuck"]
    )
    home.px0(*stuck[0]["remedy"].split()[1:])
    assert home.runs("a")[0].status == "cancelled"


def test_a_fire_is_held_until_its_network_target_comes_up(home):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        home.workflow(
            "a",
            f"trigger: {{on_wakeup: true}}\nwhen: {{network: '127.0.0.1:{server.getsockname()[1]}'}}\nrun: echo >> ran",
        )
        home.serve()
        home.px0("wakeup")
        until(lambda: "does not answer" in "".join(run.detail or "" for run in home.runs("a", "pending")))
        server.listen()
        until(lambda: home.runs("a", "success"))
    assert (len(home.runs()), home.lines("ran")) == (1, [""])


def test_tick_wait_sees_a_chain_through_and_hands_on_the_result(home):
    home.workflow("a", "trigger: {on_start: true}\nrun: sleep 0.3; echo made; exit 4")
    follower = 'echo $PX0_STATUS $PX0_EXIT_CODE $(cat "$PX0_OUTPUT_FILE") > got'
    home.workflow("b", f"trigger: {{after: {{workflow: a, status: failed}}}}\nrun: {follower}")
    home.tick()
    assert home.read("got") == "failed 4 made\n"


def test_a_file_written_between_outside_ticks_is_owed_from_when_it_was_written(home):
    home.tick()
    time.sleep(0.05)
    due = int(time.time()) + 2
    home.workflow("a", f"trigger: {{at: '{iso(due)}'}}\nrun: echo >> ran")
    until(lambda: time.time() > due)
    home.tick()
    assert home.lines("ran") == [""]
    assert home.json("workflows", "list")[0]["state"] == "completed"


def test_a_hundred_thousand_warnings_stay_within_the_cap(home):
    code = (
        "import sys, threading, time\n"
        "from px0.daemon import serve, presence; from px0.store import Store\n"
        "def chatter():\n"
        "    while sys.stderr is sys.__stderr__: time.sleep(0.01)\n"
        "    for n in range(100_000): print(f'warning {n} ' + 'x' * 40, file=sys.stderr)\n"
        "    serve.leave(0)\n"
        "threading.Thread(target=chatter).start(); serve.serve(Store.locate())"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""
    assert "warning 99999" in home.log()
    assert (
        sum(path.stat().st_size for path in home.store.daemon_log.parent.iterdir()) < 2.1 * journal.MAX_BYTES
    )


@pytest.fixture
def small_disk(home):
    """The state on a 4 MiB disk in a private mount namespace. Yields the command prefix that enters it."""
    need("unshare", "nsenter", root=True)
    script = 'mount -t tmpfs -o size=4m tmpfs "$1" && echo mounted && exec cat'
    argv = ["unshare", "-m", "sh", "-c", script, "sh", home.store.state]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield ["nsenter", "-m", "-t", str(holder.pid)]
        home.close()


def test_a_full_disk_loses_and_doubles_nothing_and_is_named(home, small_disk):
    def inside(*argv):
        return subprocess.run([*small_disk, *map(str, argv)], capture_output=True, text=True)

    def records(workflow):
        return json.loads(
            inside(PX0, "runs", "list", "--workflow", workflow, "--json", "--limit", 999).stdout
        )

    home.workflow("a", "trigger: {every: 1s, catchup: all}\noverlap: wait\nrun: echo $PX0_DUE_AT >> ran")
    home.workflow(
        "long",
        "trigger: {on_start: true}\nrun: until [ -e go ]; do sleep 0.1; done; seq 99999; touch printed",
    )
    pid = json.loads(inside(PX0, "daemon", "start", "--json").stdout)["pid"]
    until(lambda: home.lines("ran"))
    with subprocess.Popen(
        [
            *small_disk,
            "sh",
            "-c",
            'while :; do cat /dev/zero >> "$0"; sleep 0.02; done 2>&-',
            home.store.state / "filler",
        ]
    ) as filler:
        until(
            lambda: "is full" in "".join(vars(inside(PX0, "status"))[name] for name in ("stdout", "stderr"))
        )
        home.write("go", "")
        until((home.path / "printed").exists)
        full_until = time.time() + 3
        until(lambda: time.time() > full_until)
        filler.kill()
    inside("rm", home.store.state / "filler")
    until(lambda: iso(full_until + 2) in home.lines("ran"))
    assert json.loads(inside(PX0, "daemon", "status", "--json").stdout)["pid"] == pid
    assert len(set(home.lines("ran"))) == len(home.lines("ran"))
    assert {iso(full_until - ago) for ago in range(3)} <= set(home.lines("ran"))
    until(lambda: [run["status"] for run in records("long")] == ["success"])


def test_runs_that_share_a_process_end_and_are_cancelled_each_by_itself(home):
    script = "touch $PX0_WORKFLOW; until [ -e go ] || [ $PX0_WORKFLOW = job0 ]; do sleep 0.2; done"
    for number in range(20):
        home.workflow(f"job{number}", f"trigger: {{on_start: true}}\nrun: {script}")
    home.px0("daemon", "tick")
    until(lambda: len(list(home.path.glob("job*"))) == 20 and home.runs("job0", "success"))
    assert home.json("runs", "cancel", "job1")["status"] == "cancelled"
    assert len(home.runs(status="running")) == 18
    home.write("go", "")
    until(lambda: len(home.runs(status="success")) == 19 and not home.processes())
