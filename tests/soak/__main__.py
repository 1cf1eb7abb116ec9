"""`make soak`: every trigger and action under kills, rival tickers, rewrites, clock steps and a full disk."""

import glob
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from px0.daemon import presence
from tests.soak import checker, world
from tests.soak.chaos import Chaos
from tests.support.home import Home, until
from tests.support.kills import kill_daemons
from tests.support.servers import Recorder

EVERYDAY = {"add_item": 8, "add_file": 6, "wake_up": 1, "rewrite_a_file": 4, "kill_chore": 3}
HARSH = EVERYDAY | {"kill_launcher": 3, "kill_supervisor": 4, "step_clock": 1, "fill_disk": 0.4}
DEADLY = HARSH | {"kill_daemon": 3, "rival_tickers": 1}


def rage(chaos, weights, length):
    end = time.monotonic() + length
    while time.monotonic() < end:
        chaos.keep_a_daemon()
        time.sleep(chaos.dice.uniform(0.1, 1))
        chaos.act(weights)


def footprint(home):
    daemon = psutil.Process(presence.find(home.store).pid)
    descriptors = min(time.sleep(0.1) or daemon.num_fds() for _ in range(20))
    return daemon.pid, round(daemon.memory_info().rss / (1 << 20), 1), descriptors


def wind_down(home, chaos):
    """Let the last items through, then stop firing and let every run end."""
    chaos.add_file()
    rage(chaos, {"keep_a_daemon": 1}, 30)
    home.px0("daemon", "stop")
    until(lambda: home.tick() and not home.runs(status="pending") + home.runs(status="running"))
    time.sleep(10)


def soak(home, length, seed):
    home.store.state.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m,mode=700", "tmpfs", home.store.state], check=True)
    home.env |= {
        "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
        "FAKETIME_TIMESTAMP_FILE": str(home.root / "clock"),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }
    try:
        with Recorder() as server:
            chaos = Chaos(home, world.build(home, server, length), random.Random(seed))
            home.tick()
            rage(chaos, DEADLY, length * 0.6)
            # One daemon lives through the rest, so that a leak would show.
            rage(chaos, HARSH, length * 0.1)
            before = footprint(home)
            rage(chaos, HARSH, length * 0.3)
            after = footprint(home)
            wind_down(home, chaos)
            print(f"done: {dict(chaos.done)}\ndaemon's pid, MiB and descriptors: {before} then {after}")
            if after[0] != before[0] or after[1] > before[1] + 2 or after[2] > before[2]:
                yield "the daemon died or grew"
            yield from (f"stray process: {process.cmdline()}" for process in home.processes())
            yield from (line for line in home.log().splitlines() if "internal error" in line)
            yield from checker.faults(home, server, chaos)
    finally:
        home.close()
        subprocess.run(["umount", "-l", home.store.state], check=True)


def main():
    if "PX0_SOAK_NAMESPACE" not in os.environ:
        flags = "-m" if os.geteuid() == 0 else "-rm"
        argv = ["unshare", flags, sys.executable, "-m", "tests.soak", *sys.argv[1:]]
        os.execvpe(argv[0], argv, os.environ | {"PX0_SOAK_NAMESPACE": "1"})
    minutes = float(sys.argv[1]) if sys.argv[1:] else 20
    seed = int(os.environ.get("SEED") or random.randrange(10**6))
    with tempfile.TemporaryDirectory() as root:
        print(f"seed {seed}", flush=True)
        found = list(soak(Home(Path(root), "chaos"), minutes * 60, seed))
        print("\n".join(found) or "Nothing doubled, nothing unaccounted for, no stray process.", flush=True)
        home, kills = Home(Path(root), "kills"), round(minutes * 10)
        try:
            print(f"{kills} daemons killed: {kill_daemons(home, kills, seed):,} fires, none lost or doubled.")
        finally:
            home.close()
    sys.exit(bool(found))


main()
