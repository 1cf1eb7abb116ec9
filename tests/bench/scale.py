"""Big inputs: polls, file trees, notes, retention, and a job that prints a gigabyte."""

import json
import os
import re
import statistics
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import psutil

from tests.bench import measure, records, stores
from tests.bench.measure import px0, report
from tests.bench.notes import write_notes
from tests.bench.stores import fresh_home


@contextmanager
def probed(home, label):
    """Reports the worst delay of a job that is due each second, while the block runs beside a daemon."""
    home.workflow("probe", "trigger: {every: 1s}\nrun: echo $(date +%s.%N) $PX0_DUE_AT >> probe")
    pid = home.serve()
    measure.wait_for(lambda: len(home.lines("probe")) > 2)
    skipped = len(home.lines("probe"))
    yield pid
    pairs = map(str.split, home.lines("probe")[skipped:])
    report(
        label,
        max(float(start) - datetime.fromisoformat(due).timestamp() for start, due in pairs),
        "ms",
        "100 ms",
    )


def big_poll():
    with fresh_home() as home:
        home.workflow("a", "trigger: {watch: {command: cat items, key: id, every: 1s}}\nrun: echo >> ran")
        items, times = [{"id": number, "title": f"Item number {number}"} for number in range(100_000)], []
        for number in range(6):
            home.write("items", json.dumps([*items, {"id": -number}]))
            time.sleep(1.1)
            began = time.perf_counter()
            home.tick()
            times.append(time.perf_counter() - began)
        assert len(home.lines("ran")) == 5
        report(
            "A tick that polls 100,000 items, one new, and runs it", statistics.median(times[1:]), "ms", "1 s"
        )


def big_tree():
    with fresh_home() as home:
        for folder in range(100):
            (home.root / f"tree/{folder}").mkdir(parents=True)
            for number in range(1000):
                (home.root / f"tree/{folder}/{number}.txt").touch()
        with probed(home, "Worst delay of a fire beside `files` over 100,000 files"):
            home.workflow(
                "a",
                f"trigger: {{files: {{paths: '{home.root}/tree/**/*.txt', settle: 1s}}}}\nrun: echo >> ran",
            )
            time.sleep(8)
            for number in range(1, 4):
                (home.root / f"tree/7/new{number}.txt").touch()
                measure.wait_for(lambda number=number: len(home.lines("ran")) == number)
        (home.store.workflows / "probe.yaml").unlink()
        time.sleep(6)
        resident = [process.pid for process in home.processes()]
        before = sum(map(measure.own_cpu, resident))
        time.sleep(15)
        report(
            "Its CPU in 15 s between ticks, the daemon's too",
            sum(map(measure.own_cpu, resident)) - before,
            "ms",
            "none to speak of",
        )


def hanging_watches():
    with fresh_home() as home, probed(home, "Worst delay of a fire beside 200 hanging watches"):
        for number in range(200):
            home.workflow(f"w{number}", "trigger: {watch: {command: sleep 999, every: 1s}}\nrun: 'true'")
        time.sleep(80)


def retention():
    with fresh_home() as home:
        stores.add_workflows(home, 10)
        stores.add_runs(home, 1_000_000, 10)
        with probed(home, "Worst delay of a fire during retention over 1,000,000 records"):
            px0(home, "nightly", "run", "--step", "retention")()
        with home.access() as access:
            assert access.db.value("SELECT count(*) FROM runs") < 110_000


def peak(home, *arguments):
    """Seconds, and peak MiB."""
    began = time.perf_counter()
    process = home.spawn(*arguments, stdout=subprocess.DEVNULL)
    most = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        most = max([most, *map(int, re.findall(r"VmHWM:\s+(\d+)", status))])
        time.sleep(0.005)
    assert process.returncode == 0
    return time.perf_counter() - began, most / 1024


def brain():
    with fresh_home() as home:
        write_notes(home.path / "brain", 10_000)
        time.sleep(2)
        took, memory = peak(home, "brain", "reindex")
        report("First index of 10,000 notes (50 MB)", took, "s", "15 s")
        report("Its peak memory", memory, "MiB", "150 MiB")
        report("An unchanged index", measure.timed(px0(home, "brain", "reindex")), "ms", "500 ms")
        words = next((home.path / "brain").rglob("*.md")).read_text().split()
        # As in any store that px0 serves: until a first tick, each command parses the config anew.
        home.tick()
        start_up = px0(home, "--version")
        extra = [
            statistics.median(measure.timed(search, 1) - measure.timed(start_up, 1) for _ in range(15))
            for query in ("the of and", " ".join(words[40:43]), " ".join(words[60:72]))
            for search in [px0(home, "brain", "search", query)]
        ]
        report("A search, beyond start-up (worst of three)", max(extra), "ms", "50 ms")


def big_output():
    with fresh_home() as home:
        job = "yes 'a line of output such as a verbose backup prints, over and over again' | head -c 1G"
        timed = f'began=$(date +%s%N); {job}; echo $(($(date +%s%N) - began)) >> "$TIMES"'
        home.workflow("a", f"env: {{TIMES: ours, API_TOKEN: a-secret-to-look-for}}\nrun: {json.dumps(timed)}")
        most = 0
        # One round can take twice as long as the next, on either side.
        for _ in range(25):
            subprocess.run(
                f"({timed}) | cat > /dev/null",
                shell=True,
                env=os.environ | {"TIMES": f"{home.path}/cats"},
                check=True,
            )
            runner = home.spawn("workflows", "run", "a", "--quiet")
            while runner.poll() is None:
                time.sleep(0.2)
                most = max(
                    [most, *(child.memory_info().rss for child in psutil.Process(runner.pid).children())]
                )
        ours, cats = (statistics.median(map(int, home.lines(name))) for name in ("ours", "cats"))
        report("A job that prints 1 GB, against a pipe to `cat`", ours / cats, "x", "1.1 x")
        report("Its supervisor's RSS", most / measure.MIB, "MiB", "constant")


def run():
    measure.table("", "Measured", "Target")
    for part in (big_poll, big_tree, hanging_watches, retention, brain, big_output, records.run):
        part()
