"""px0 beside APScheduler, yacron and cron. Each ratio is px0's figure over APScheduler's, from this run."""

import statistics
import time
from contextlib import ExitStack, contextmanager

import psutil

from tests.bench import measure
from tests.bench.schedulers import APScheduler, Px0, available
from tests.bench.stores import fresh_home
from tests.support.home import PX0

SIZES = (10, 10_000)
IDLE_FOR = 65


def report(label, unit, figures, target=""):
    ours, theirs = figures.get("px0"), figures.get("APScheduler")
    ratio = f"{ours / theirs:.2f}" if theirs and target.endswith("x") else ""
    names = ("px0", "APScheduler", "yacron", "cron")
    measure.row(label, *(measure.figure(figures.get(name), unit) for name in names), ratio, target)


def heading():
    measure.table("", "px0", "APScheduler", "yacron", "cron", "Ratio", "Target")


@contextmanager
def serving(kind, count, script, period):
    """Yields the scheduler and its period, just after a due time or well before one."""
    period = period if kind.has_seconds else 60
    with fresh_home() as home:
        scheduler = kind(home)
        cron = f"*/{period} * * * * *" if kind.has_seconds else "* * * * *"
        scheduler.add([(f"job{number}", cron, script.format(home.path)) for number in range(count)])
        scheduler.threads = max(10, count if "sleep" in script else 0)
        time.sleep(
            (period - time.time() % period + 0.1) if period - time.time() % period < min(period, 5) else 0
        )
        scheduler.start()
        try:
            yield scheduler, period
        finally:
            scheduler.stop()


def _bursts(kind, count, rounds):
    """The median over bursts of the last start after the due time, and the CPU for each fire."""
    with serving(kind, count, "date +%s.%N >> {}/starts", 2 if count == 1 else 5) as (scheduler, period):
        rounds = rounds if kind.has_seconds else 1

        def pass_bursts(number):
            time.sleep(period * number - time.time() % period + min(period / 2, 4))
            return len(scheduler.home.lines("starts")), measure.cpu(scheduler.pid)

        skipped, cpu_before = pass_bursts(1) if kind.has_seconds else (0, measure.cpu(scheduler.pid))
        total, cpu_after = pass_bursts(rounds)
        starts = sorted(map(float, scheduler.home.lines("starts")[skipped:total]))
    assert len(starts) == count * rounds, f"{kind.name} started {len(starts)} jobs"
    last_starts = [start % period for start in starts[count - 1 :: count]]
    return statistics.median(last_starts), (cpu_after - cpu_before) / len(starts)


def firing(kinds):
    report("Start after due time, 1 command", "ms", {k.name: _bursts(k, 1, 9)[0] for k in kinds}, "2.5 x")
    hundred = {kind.name: _bursts(kind, 100, 5) for kind in kinds}
    report("Last start of 100 due at once", "ms", {name: both[0] for name, both in hundred.items()}, "1 x")
    report("CPU a fire, 100 at once", "ms", {name: both[1] for name, both in hundred.items()}, "2.5 x")


def _in_flight(kind):
    with serving(kind, 20, "echo >> {}/starts; exec sleep 50", 20) as (scheduler, _):
        time.sleep(2)

        def own():
            return measure.pss(
                process for process in scheduler.processes() if process.name() not in ("sleep", "sh")
            )

        before = own()
        measure.wait_for(lambda: len(scheduler.home.lines("starts")) >= 20)
        time.sleep(3)
        return (own() - before) / 20


def in_flight(kinds):
    report(
        "Extra PSS a run in flight, 20 at once",
        "MiB",
        {kind.name: _in_flight(kind) for kind in kinds},
        "4 MiB",
    )


def _edit_delay(scheduler):
    delays = []
    for number in range(7):
        time.sleep(0.05 + number * 0.15)
        scheduler.home.workflow(f"new{number}", f"trigger: {{on_start: true}}\nrun: touch new{number}")
        delays.append(measure.wait_for((scheduler.folder / f"new{number}").exists))
    return max(delays)


def _restart(scheduler):
    scheduler.stop()
    time.sleep(0.2)
    return scheduler.start()


def idle(kinds):
    for size, (ready, rss, cpu, listing) in zip(
        SIZES, (("0.8", "0.75", 20, "0.5"), ("2", "1.2", 250, "0.3")), strict=True
    ):
        with ExitStack() as stack:
            group = [kind(stack.enter_context(fresh_home())) for kind in kinds]
            for scheduler in group:
                scheduler.add_idle(size)
            time.sleep(2)
            first = {}
            for scheduler in group:
                first[scheduler.name] = scheduler.start()
                stack.callback(scheduler.stop)
            again = {s.name: statistics.median(_restart(s) for _ in range(5)) for s in group if s.has_seconds}
            report(f"Start to ready, {size:,} jobs", "ms", first | again, f"{ready} x")
            if size > 10:
                report("The same with no cache", "ms", {"px0": first["px0"]}, "4 s")
            time.sleep(3)
            before = {s.name: (measure.own_cpu(s.pid), measure.wakeups(s.pid)) for s in group}
            time.sleep(IDLE_FOR)
            used = {s.name: measure.own_cpu(s.pid) - before[s.name][0] for s in group}
            woke = {s.name: (measure.wakeups(s.pid) - before[s.name][1]) / IDLE_FOR for s in group}
            memory = {s.name: psutil.Process(s.pid).memory_info().rss / measure.MIB for s in group}
            report(f"Idle RSS, {size:,} jobs", "MiB", memory, f"{rss} x")
            report(f"Idle CPU in {IDLE_FOR} s, {size:,} jobs", "ms", used, f"{cpu} ms")
            report(f"Idle wake-ups, {size:,} jobs", "/s", woke, "3 /s")
            for slow in [s for s in group if s.name == "yacron"]:
                psutil.Process(slow.pid).suspend()

            def each(which, group=group):
                return {
                    s.name: measure.timed(measure.command(getattr(s, which)(), env=s.home.env, check=True))
                    for s in group
                    if s.lister
                }

            lists = each("lister")
            report(f"List, {size:,} jobs", "ms", lists, f"{listing} x")
            status = measure.timed(measure.command([PX0, "status"], env=group[0].home.env))
            report(f"Status, {size:,} jobs", "ms", lists | {"px0": status}, f"{listing} x")
            report(f"Manual run of a no-op, {size:,} jobs", "ms", each("runner"), "0.7 x")
            report(
                f"An edit takes effect, {size:,} jobs (worst of 7)",
                "ms",
                {"px0": _edit_delay(group[0])},
                "1.2 s",
            )


def run(kinds=None):
    heading()
    for part in (firing, idle, in_flight):
        part(kinds or available())


def quick():
    """Only the peer that the ratios are against."""
    run([Px0, APScheduler])
