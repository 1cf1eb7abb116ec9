"""Clocks, CPU and memory of processes (Linux), and the table that results go in."""

import ctypes
import os
import resource
import statistics
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.home import PX0

MIB = 1 << 20


def adopt_orphans():
    """Make detached supervisors this process's children, so that their CPU time can be counted."""
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER


def wait_for(condition, timeout=300):
    """Returns the seconds until `condition()` held."""
    began = time.perf_counter()
    while not condition():
        waited = time.perf_counter() - began
        assert waited < timeout, f"gave up waiting for {condition}"
        time.sleep(min(0.002 + waited / 100, 0.1))
    return time.perf_counter() - began


def timed(action, repeats=7):
    """The median seconds, after one call to warm up. Slow actions are repeated less."""
    samples = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        action()
        samples.append(time.perf_counter() - began)
        if len(samples) > 2 and sum(samples) > 4:
            break
    return statistics.median(samples[1:])


def command(argv, **options):
    return lambda: subprocess.run(
        list(map(str, argv)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )


def px0(home, *arguments):
    return command([PX0, *arguments], env=home.env, check=True)


def cpu(pid):
    """Seconds used by a process, by the children it has buried, and by all orphans that have ended."""
    for child in psutil.Process().children():
        with suppress(psutil.Error, ChildProcessError):
            if child.status() == psutil.STATUS_ZOMBIE:
                os.waitpid(child.pid, 0)
    orphans, times = resource.getrusage(resource.RUSAGE_CHILDREN), psutil.Process(pid).cpu_times()
    return own_cpu(pid) + times.children_user + times.children_system + orphans.ru_utime + orphans.ru_stime


def own_cpu(pid):
    return (
        sum(int(stat.read_text().split()[0]) for stat in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def wakeups(pid):
    """How often its threads have gone to sleep; being preempted by a busy peer does not count."""
    return sum(
        psutil.Process(thread.id).num_ctx_switches().voluntary for thread in psutil.Process(pid).threads()
    )


def pss(processes):
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / MIB


def figure(value, unit):
    if value is None:
        return ""
    value = value * 1000 if unit == "ms" else value
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def table(*headers):
    print("\n| " + " | ".join(headers) + " |\n" + "|---" * len(headers) + "|", flush=True)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def report(label, value, unit, target):
    row(label, figure(value, unit), target)
