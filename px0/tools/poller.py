"""The chore that polls a batch of sources side by side, and records each as it ends.

Threads only wait for processes. Reading and recording is left to one thread, which therefore never
holds the state's write lock while another has the interpreter's.
"""

import json
import os
import resource
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from typing import Any

from px0 import chores, doorbell, journal
from px0.config import Config
from px0.durations import DAY, HOUR, MINUTE, seconds, spell
from px0.errors import Px0Error
from px0.failures import explain
from px0.phrasing import counted
from px0.process import TREE_VARIABLE, Captured, capture, detach, ending_command
from px0.state import items, sources
from px0.state.database import Database
from px0.state.runs import Cause
from px0.state.sources import Source, SupersededError
from px0.store import Store
from px0.tools import outages, results, watches
from px0.tools.calling import Answer, Caller
from px0.tools.protocol import SourceError
from px0.workflow import catalog, settings
from px0.workflow.model import Files, Watch, Workflow
from px0.yamlfile.kinds import listed

_SCAN_TIMEOUT = 10 * MINUTE
_COMMANDS_AT_ONCE = 256
_INTERPRETERS_AT_ONCE = 32
"""Of tools, and again of scans: each takes tens of megabytes."""
_DESCRIPTORS = 2048


def backoff(every: float, failures: int) -> float:
    """A daily source that fails once, say just after a wake, is not left for a day."""
    return min(min(every, 5 * MINUTE) * 2.0 ** min(failures - 1, 20), max(every, HOUR))


class Poll:
    def __init__(self, store: Store, config: Config, source: Source, workflow: Workflow) -> None:
        self.store, self.config, self.source, self.workflow = store, config, source, workflow
        self.began = time.time()

    def _finish(self, db: Database, next_poll: float, error: str | None, *, is_ready: bool = False) -> None:
        source = self.source
        if error:
            from px0.tools.secrets import masker_for_tools

            error = masker_for_tools(self.store, self.config, self.workflow).text(error)[:1000]
        with db.transaction():
            sources.finish(db, source, self.began, next_poll, error, is_ready=is_ready)
            outages.note(db, source, error, time.time())
        if error and error != source.error:
            self._log(f"cannot poll its source: {error}")
        elif source.error and not error:
            self._log("can poll its source again")

    def _log(self, news: str) -> None:
        journal.record(self.store, "watch", f"{self.source.workflow} {news}")

    def watch(self, watch: Watch) -> Answer:
        self.began = time.time()
        return Caller.of_workflow(self.store, self.source.workflow, self.workflow).ask(
            watch, self.source.cache
        )

    def end_watch(self, db: Database, watch: Watch, asked: Future[Answer]) -> None:
        source, every, error, new = self.source, seconds(watch.every), None, 0
        try:
            reply = asked.result().read()
            found = results.by_key(
                results.select(reply.result, watch.select), watch.key, asked.result().usual_key
            )
        except Exception as failure:
            error, wait = (
                explain(failure, self.store) or repr(failure),
                failure.wait if isinstance(failure, SourceError) else 0,
            )
            next_poll = time.time() + backoff(every, source.failures + 1)
        else:
            new = watches.take(db, source, found, self.began)
            sources.keep(db, source, reply.cache)
            if not source.has_baseline:
                self._log(f"has a baseline of {counted(len(found), 'item')}")
            elif new:
                self._log(f"has {counted(new, 'new item')}")
            wait, next_poll = reply.wait, self.began + every
        if wait > 0:
            next_poll = max(next_poll, time.time() + min(wait, DAY) + sources.EARLINESS)
        # New items have made it ready already, and their run may have failed and given them back by now.
        self._finish(db, next_poll, error, is_ready=not new and items.are_waiting(db, source.workflow))

    def scan(self, files: Files) -> Captured:
        self.began = time.time()
        arguments = (
            self.source.poller,
            str(self.source.id),
            str(seconds(files.settle)),
            *listed(files.paths),
        )
        printed = capture(self.store.command("px0.tools.arrivals", *arguments), timeout=_SCAN_TIMEOUT)
        if printed.timed_out:
            raise Px0Error(f"the scan timed out; the limit is {spell(_SCAN_TIMEOUT)}")
        if printed.failure:
            raise Px0Error(f"the scan {printed.failure}")
        return printed

    def end_scan(self, db: Database, scanned: Future[Captured]) -> None:
        every = seconds(self.config.daemon.tick)
        try:
            again_at, error = json.loads(scanned.result().stdout)
        except Px0Error as failure:
            again_at, error, every = None, str(failure), backoff(every, self.source.failures + 1)
        self._finish(db, min(again_at or float("inf"), time.time() + every), error)


def poll_all(store: Store, arguments: list[str]) -> None:
    # macOS allows a process 256 descriptors unless it asks, and each poll takes two or three.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _DESCRIPTORS:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (_DESCRIPTORS if hard < 0 else min(hard, _DESCRIPTORS), hard)
        )
    with (
        Database(store, durable=False) as db,
        ThreadPoolExecutor(_COMMANDS_AT_ONCE) as commands,
        ThreadPoolExecutor(_INTERPRETERS_AT_ONCE) as tools,
        ThreadPoolExecutor(_INTERPRETERS_AT_ONCE) as scans,
    ):
        config, _ = settings.in_force(db)
        ends: dict[Future[Any], Callable[[Future[Any]], None]] = {}
        for source in sources.of_poller(db, arguments[0]):
            # A dirty entry is newer than its source, which the next tick brings in step and makes due again.
            for entry in catalog.select(db, "id = ? AND NOT dirty AND spec IS NOT NULL", source.workflow):
                poll = Poll(store, config, source, catalog.decode_spec(entry.spec or ""))
                watch, files = poll.workflow.trigger.watch, poll.workflow.trigger.files
                if source.trigger == Cause.WATCH and watch:
                    pool = commands if watch.command else tools
                    ends[pool.submit(poll.watch, watch)] = partial(poll.end_watch, db, watch)
                elif files:
                    ends[scans.submit(poll.scan, files)] = partial(poll.end_scan, db)
        for ended in as_completed(ends):
            with suppress(SupersededError):
                ends.pop(ended)(ended)
            doorbell.ring(store)


def _poll_under_guard(store: Store, arguments: list[str]) -> None:
    """A poll's time limit would die with this process, so a shell stands by to end the polls if it does."""
    mark = os.urandom(8).hex()
    unless_dismissed = ["/bin/sh", "-c", 'read -r _ || exec "$@"', "sh"]
    guard = detach([*unless_dismissed, *ending_command(os.getpid(), mark)], stdin=subprocess.PIPE)
    os.environ[TREE_VARIABLE] = os.environ.get(TREE_VARIABLE, "") + mark
    poll_all(store, arguments)
    guard.communicate(b"\n")


if __name__ == "__main__":
    chores.main("watch", _poll_under_guard)
