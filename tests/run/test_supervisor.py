"""Real runs under real supervisors, with no daemon."""

import json
import os
import re
import signal
import stat
import subprocess
import sys

import psutil
import pytest

from px0.masking import Masker
from px0.run.runfiles import Kept
from px0.run.runlog import RunLog
from tests.support.home import PX0, until


def run(home, text, *options, expect=0):
    home.workflow("a", text)
    return home.json("workflows", "run", "a", *options, expect=expect)


def lives(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_manual_run_passes_output_through_and_records_it(home):
    home.workflow("a", "run: echo out; echo err >&2; exit 3")
    done = home.px0("workflows", "run", "a", expect=1)
    assert done.stdout == "out\n"
    assert "err\n" in done.stderr
    assert home.px0("runs", "output", "a").stdout == "out\n"
    assert sorted(home.px0("runs", "logs", "a").stdout.split()) == ["err", "out"]
    assert [(r.status, r.exit_code, r.trigger) for r in home.runs()] == [("failed", 3, "manual")]


def test_quiet_prints_only_failures(home):
    home.workflow("good", "run: echo fine")
    home.workflow("bad", "run: echo broke; exit 1")
    good = home.px0("workflows", "run", "good", "--quiet")
    assert good.stdout + good.stderr == ""
    assert "broke" in home.px0("workflows", "run", "bad", "--quiet", expect=1).stderr


def test_a_list_is_an_argv_and_nothing_is_templated(home):
    home.workflow("a", 'run: [printf, "%s|", "$HOME; x", "{{ date }}"]')
    assert home.px0("workflows", "run", "a").stdout == "$HOME; x|{{ date }}|"


def test_a_run_gets_its_variables_as_typed_and_its_stdin(home):
    record = run(home, "env: {MODE: no, V: 1.10, T: 15:00}\nstdin: fed\nrun: env > env; cat > fed")
    env = dict(line.split("=", 1) for line in home.lines("env"))
    assert (env["MODE"], env["V"], env["T"], home.read("fed")) == ("no", "1.10", "15:00", "fed")
    assert (env["PX0_RUN_ID"], env["PX0_DUE_AT"]) == (record["id"], record["due_at"])
    assert (env["PX0_TRIGGER"], env["PX0_LATE"], env["PX0_ATTEMPT"]) == ("manual", "0", "1")
    assert all(env[name] for name in ("HOME", "USER", "LOGNAME", "LANG", "PATH"))


def test_a_timeout_ends_the_whole_tree_even_what_left_the_session_or_ignores_sigterm(home):
    script = (
        "sleep 999 & echo $! > pids; (setsid sh -c 'trap \"\" TERM; echo $$ >> pids; exec sleep 999' &); wait"
    )
    record = run(home, f"timeout: 3s\nrun: {json.dumps(script)}", expect=1)
    assert record["status"] == "timeout"
    assert len(home.lines("pids")) == 2
    assert not any(map(lives, home.lines("pids")))


def test_a_script_that_is_ended_does_not_go_on_to_its_next_command(home):
    steps = "(sleep 999; echo >> went-on) & (sleep 999 | (cat; echo >> went-on)) & " * 30
    home.workflow("a", f"run: {steps} touch ready; wait; echo >> went-on")
    with home.spawn("workflows", "run", "a", "--quiet", stderr=subprocess.DEVNULL):
        until((home.path / "ready").exists)
        home.px0("runs", "cancel", "a")
    assert home.lines("went-on") == []


def test_a_job_in_a_process_group_of_its_own_gets_to_clean_up(home):
    home.write("job.sh", "trap 'echo >> cleaned; exit' TERM; sleep 999 & echo >> ready; wait")
    home.workflow("a", "run: [bash, -c, 'set -m; for n in $(seq 20); do sh job.sh & done; wait']")
    with home.spawn("workflows", "run", "a", "--quiet", stderr=subprocess.DEVNULL):
        until(lambda: len(home.lines("ready")) == 20)
        home.px0("runs", "cancel", "a")
    assert len(home.lines("cleaned")) == 20


def test_what_a_job_leaves_in_the_background_lives_on_and_blocks_nothing(home):
    home.workflow("a", "run: (until [ -e go ]; do sleep 0.1; done; echo more; touch wrote) &")
    home.px0("workflows", "run", "a")
    home.px0("workflows", "run", "a")
    home.write("go", "")
    until((home.path / "wrote").exists)


def test_a_log_keeps_its_first_and_last_parts_within_the_cap(home):
    home.config("logs: {max_file_size_mb: 1}")
    record = run(home, "run: seq 1 3000000\noutput: {path: all.txt}")
    log = home.px0("runs", "logs", "a").stdout
    assert os.path.getsize(record["log_file"]) <= 1 << 20
    assert log.startswith("1\n2\n")
    assert log.endswith("2999999\n3000000\n")
    assert "[px0: cut " in log
    assert len(home.lines("output/all.txt")) == 3_000_000


def test_a_flood_keeps_its_end_counts_what_was_cut_and_shows_no_piece_of_a_secret(home):
    secret, lines = "QWERTYUIOPASDFGHJKLZXCVBNM", 10_000_000
    home.config("logs: {max_file_size_mb: 1}")
    run(home, f"env: {{A_TOKEN: {secret}}}\nrun: yes $A_TOKEN | head -c {27 * lines}; echo end")
    log = home.px0("runs", "logs", "a").stdout
    assert log.endswith("********\n" * 5000 + "end\n")
    assert not re.search("[A-Z]", log)
    assert 9 * lines <= int(re.search(r"cut (\d+) bytes", log)[1]) + len(log) <= 27 * lines + 100


def test_a_burst_does_not_cut_what_the_other_stream_said_near_the_end(home):
    home.config("logs: {max_file_size_mb: 8}")
    run(home, "run: yes | head -c 50000000; echo FATAL >&2; sleep 0.2; yes | head -c 600000")
    assert "FATAL" in home.px0("runs", "logs", "a").stdout


def test_a_log_has_a_last_part_though_a_flood_outlives_the_command(home):
    home.config("logs: {max_file_size_mb: 1}")
    run(home, "run: yes | head -c 2000000; yes | head -c 2000000000 & sleep 0.2")
    assert home.px0("runs", "logs", "a").stdout.count("y\n", 800_000) > 50_000


def test_past_the_cap_a_secret_stays_masked_though_the_other_stream_or_a_gap_parts_it(tmp_path):
    log = RunLog(str(tmp_path / "a"), 1 << 20, Masker(["QWERTYUIOP"]), echo=False)
    log.stdout(b"." * (3 << 20))
    log.stdout.skip(1000)
    log.stderr(b"an error" + b"." * 99)
    log.stdout(b"YUIOP" + b"." * 99 + b"QWERT")
    log.stderr(b".")
    log.stdout(b"YUIOP\n")
    log.end_attempt()
    kept = (tmp_path / f"a{Kept.LOG}").read_text()
    assert "an error" in kept
    assert kept.endswith("...********\n")
    assert not re.search("[A-Z]", kept)


def test_much_output_arrives_whole_and_in_order_also_beside_a_process_that_stays(home):
    run(home, "run: sleep 999 & seq 2000000\noutput: {path: numbers}")
    assert home.lines("output/numbers") == [str(number + 1) for number in range(2_000_000)]


def test_an_output_file_is_written_only_on_success(home):
    run(home, "run: echo good\noutput: {path: x.txt}")
    run(home, "run: echo bad; false\noutput: {path: x.txt}", expect=1)
    assert home.read("output/x.txt") == "good\n"


def test_secrets_are_masked_everywhere_but_in_the_output_file(home):
    home.write(".env", "FROM_FILE='file-secret-123'\n")
    home.write("workflows/a.local.yaml", "env: {API_TOKEN: local-secret-456}")
    script = 'printf file-sec; sleep 0.2; echo "ret-123 $API_TOKEN"; px0 summary "$FROM_FILE"'
    home.workflow("a", f"env_file: .env\noutput: {{path: o}}\nrun: {json.dumps(script)}")
    shown = [home.px0("workflows", "run", "a"), home.px0("workflows", "run", "a", "--dry-run")]
    shown += [home.px0("runs", verb, "a") for verb in ("logs", "output", "show", "why")]
    shown += [home.px0("workflows", "show", "a"), home.px0("workflows", "show", "a", "--json")]
    assert shown[0].stdout == "******** ********\n"
    assert not any("secret-" in done.stdout + done.stderr for done in shown)
    assert home.read("output/o") == "file-secret-123 local-secret-456\n"


def test_a_missing_env_file_command_or_folder_fails_with_its_name(home):
    assert "nope.env" in run(home, "env_file: nope.env\nrun: touch ran", expect=1)["detail"]
    assert '"nope": it is not on the PATH' in run(home, "run: [nope]", expect=1)["detail"]
    assert "cannot work in" in run(home, "workdir: nope\nrun: touch ran", expect=1)["detail"]
    assert not (home.path / "ran").exists()


def test_a_script_with_windows_line_ends_is_told_so(home):
    home.write("handlers/h", "#!/bin/sh\r\ntrue\r\n", 0o755)
    home.workflow("a", "handler: h")
    assert "Windows line ends" in home.json("workflows", "run", "a", expect=1)["detail"]


def test_px0s_files_are_private_and_the_jobs_own_follow_the_umask(home):
    home.workflow("a", "run: echo x; touch own")
    home.spawn("workflows", "run", "a", "--quiet", umask=0o022).wait()
    until(lambda: not home.processes())
    assert stat.S_IMODE((home.path / "own").stat().st_mode) == 0o644
    kept = [path for path in (home.store.state, *home.store.state.rglob("*")) if "history" not in str(path)]
    assert [path for path in kept if path.stat().st_mode & 0o077] == []


def test_each_attempt_is_in_the_record(home):
    record = run(
        home, "retry: {max_attempts: 5, backoff: [10ms]}\nrun: echo $PX0_ATTEMPT; [ $PX0_ATTEMPT = 3 ]"
    )
    assert [attempt["status"] for attempt in record["attempt_history"]] == ["failed", "failed", "success"]
    assert record["attempts"] == 3
    assert home.px0("runs", "output", "a").stdout == "3\n"


def test_deferring_keeps_the_carry_and_exit_75_alone_is_a_failure(home):
    record = run(home, 'run: echo later > "$PX0_DEFER_FILE"; printf 7 > "$PX0_CARRY_OUT"; exit 75', expect=75)
    assert (record["status"], record["reason"]) == ("deferred", "later")
    assert run(home, 'run: printf 8 > "$PX0_CARRY_OUT"; exit 75', expect=1)["status"] == "failed"
    run(home, 'run: cat "$PX0_CARRY_IN" > got; echo " $PX0_SINCE_TIME" >> got')
    assert home.read("got").split() == ["7", record["started_at"]]
    assert "4 KB" in run(home, 'run: seq 5000 > "$PX0_CARRY_OUT"', expect=1)["detail"]


def test_since_commit_is_the_head_at_the_last_success(home):
    def commit():
        git = ["git", "-C", home.path, "-c", "user.name=t", "-c", "user.email=t@example.com"]
        for arguments in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "x"]):
            subprocess.run([*git, *arguments], check=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    first = commit()
    run(home, 'run: echo "[$PX0_SINCE_COMMIT]" >> got')
    commit()
    home.px0("workflows", "run", "a")
    assert home.lines("got") == ["[]", f"[{first}]"]


def test_a_summary_for_attention_shows_in_status_until_the_next_run(home):
    run(home, 'run: px0 summary "3 new" --body more --attention')
    assert "3 new" in home.px0("runs", "list").stdout
    assert "3 new" in home.px0("status").stdout
    run(home, "run: 'true'")
    assert "3 new" not in home.px0("status").stdout


@pytest.mark.parametrize(
    ("gate", "reason"),
    [
        ("when: {check: 'false'}", "check"),
        ("when: {requires: {commands: no-such-program}}", "requires"),
        ("when: {requires: {env: [UNSET]}}", "requires"),
        ("when: {network: '127.0.0.1:1'}", "network"),
        ("enabled: false", "paused"),
    ],
)
def test_only_a_scheduled_manual_run_obeys_the_gates(home, gate, reason):
    assert run(home, f"run: echo >> ran\n{gate}", "--scheduled", expect=75)["reason"] == reason
    answers = {
        answer["gate"]: answer["decision"]
        for answer in home.json("workflows", "run", "a", "--dry-run")["gates"]
    }
    assert answers[reason] != "start"
    assert home.lines("ran") == []
    home.px0("workflows", "run", "a")
    assert home.lines("ran") == [""]


def start_long_run(home, more=""):
    home.workflow("a", f"run: echo $$ >> pids; exec sleep 999\n{more}")
    process = home.spawn("workflows", "run", "a", stderr=subprocess.DEVNULL)
    return process, until(lambda: home.lines("pids"))[0]


def test_cancel_and_ctrl_c_end_the_job(home):
    process, pid = start_long_run(home)
    assert home.json("runs", "cancel", "a")["status"] == "cancelled"
    assert (process.wait(), lives(pid)) == (1, False)
    home.px0("runs", "cancel", "a", expect=5)
    for number in (signal.SIGINT, signal.SIGTERM):
        (home.path / "pids").unlink()
        process, pid = start_long_run(home)
        process.send_signal(number)
        assert (process.wait(), lives(pid), home.runs()[-1].status) == (1, False, "cancelled")


def test_a_run_needs_no_standard_streams(home):
    home.workflow("a", "run: echo hello")
    subprocess.run(f"'{PX0}' workflows run a <&- >&- 2>&-", shell=True, env=home.env, check=True)
    assert home.px0("runs", "output", "a").stdout == "hello\n"


def test_a_manual_run_says_so_when_overlap_or_a_lock_group_stops_it(home):
    start_long_run(home, "overlap: skip\nwhen: {lock_group: g}")
    home.workflow("b", "run: 'true'\nwhen: {lock_group: g}")
    assert "overlap" in home.px0("workflows", "run", "a", expect=75).stderr
    assert "lock_group" in home.px0("workflows", "run", "b", expect=75).stderr


def test_a_run_that_is_still_going_counts_against_the_budget(home):
    start_long_run(home, "overlap: allow\nwhen: {budget: 1ms/1h}")
    until(lambda: home.json("workflows", "run", "a", "--dry-run")["gates"][1]["decision"] == "skip")
    assert home.json("workflows", "run", "a", "--scheduled", expect=75)["reason"] == "budget"


def test_replace_cancels_the_run_in_the_way(home):
    _, pid = start_long_run(home)
    assert run(home, f"overlap: replace\nrun: '! kill -0 {pid}'")["status"] == "success"
    assert home.runs()[0].reason == "replaced"


def test_a_rerun_has_the_due_time_of_the_original(home):
    first = run(home, "run: sleep 1; echo $PX0_DUE_AT >> due")
    home.px0("runs", "rerun", first["id"][:6])
    assert home.lines("due") == [first["due_at"]] * 2
    assert f"a rerun of {first['id']}" in home.px0("runs", "why", "a").stdout


def test_following_a_log_ends_with_the_run(home):
    home.workflow("a", "run: echo one; until [ -e go ]; do sleep 0.05; done; echo two")
    home.spawn("workflows", "run", "a", "--quiet")
    until(lambda: home.runs(status="running"))
    follower = home.spawn("runs", "logs", "a", "--follow", stdout=subprocess.PIPE)
    assert follower.stdout.readline() == b"one\n"
    home.write("go", "")
    assert follower.communicate()[0] == b"two\n"


def test_the_supervisor_needs_only_the_standard_library():
    code = "import sys; known = set(sys.modules); import px0.run.launcher; print(*set(sys.modules) - known)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names == {"px0"}


def test_why_tells_a_changed_override_from_a_changed_file(home):
    run(home, "run: 'true'")
    home.px0("workflows", "pause", "a")
    assert "a.yaml, whose override has changed since" in home.px0("runs", "why", "a").stdout
    home.workflow("a", "run: 'false'")
    assert "a.yaml, which has changed since" in home.px0("runs", "why", "a").stdout
    home.px0("workflows", "rm", "a", "--force")
    assert "a.yaml, which is no longer there" in home.px0("runs", "why", "a").stdout


def test_a_one_time_fire_that_was_cancelled_by_hand_is_no_problem(home):
    home.px0("workflows", "add", "in 1s", "--name", "a", "--run", "touch began; sleep 999")
    home.serve()
    until((home.path / "began").exists)
    home.px0("runs", "cancel", "a")
    assert [problem for problem in home.json("status")["problems"] if problem["workflow"]] == []
