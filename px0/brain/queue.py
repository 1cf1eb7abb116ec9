"""Draining the ingest queue. Each video is saved as it ends, so a kill costs at most the one under way."""

import time
from collections import Counter
from enum import StrEnum
from pathlib import Path

from px0 import extras
from px0.brain import addresses, fetching, index, jobs, library, vault
from px0.brain.fetching import Document, Listing, Reader
from px0.brain.jobs import Entry, Job, JobState
from px0.config import Config
from px0.durations import MINUTE
from px0.errors import Px0Error
from px0.locks import locked
from px0.store import Store

TIME_BUDGET = 50 * MINUTE
"""No fetch starts after this long, so the step ends before its timeout; the rest waits a night."""


class Outcome(StrEnum):
    FETCHED = "fetched"
    KNOWN = "already there"
    LISTED = "listed"
    FAILED = "failed"


def drain(store: Store, config: Config) -> str | None:
    """Try each waiting entry once. A bad video is a detail; a job that has yielded nothing is a failure."""
    with locked(store.locks / "ingest"):
        if not any(job.state is JobState.QUEUED for job in jobs.load(store)):
            return None
        extras.require("ingest")
        index.update(store, config)  # Refuses a bare mount point, before anything is written into it.
        known = set(library.by_key(vault.locate(store, config)))
        known.update(
            entry.key
            for job in jobs.load(store)
            for entry in job.entries
            if entry.state is JobState.DONE and not entry.is_list
        )
        deadline = time.monotonic() + TIME_BUDGET
        tried: dict[tuple[str, str], Outcome] = {}
        while time.monotonic() < deadline and (turn := _next(jobs.load(store), tried)):
            job, entry = turn
            tried[job.id, entry.key] = _work_on(store, vault.locate(store, config), job.id, entry, known)
        return _summary(jobs.load(store), tried)


def _next(queue: list[Job], tried: dict[tuple[str, str], Outcome]) -> tuple[Job, Entry] | None:
    """What has failed before goes last, so that it cannot use up the night."""
    waiting = (
        (job, entry)
        for job in queue
        for entry in job.entries
        if entry.state is JobState.QUEUED and (job.id, entry.key) not in tried
    )
    return min(waiting, key=lambda turn: turn[1].attempts, default=None)


def _work_on(store: Store, brain: Path, job_id: str, entry: Entry, known: set[str]) -> Outcome:
    answer: fetching.Answer | Px0Error | None = None
    if entry.key not in known:
        try:
            answer = fetching.fetch(Reader.VIDEO, entry.url, entry.item)
            if isinstance(answer, Document):
                answer.title, answer.date = entry.title or answer.title, answer.date or entry.date
                library.save(brain, answer, addresses.canonical(entry.url), entry.key)
                known.add(entry.key)
        except Px0Error as error:
            answer = error
    # Read again: the user may have changed the queue during the fetch.
    with jobs.editing(store) as queue:
        for job in queue:
            for current in job.entries:
                if (job.id, current.key) == (job_id, entry.key):
                    return _record(job, current, answer)
    return Outcome.LISTED


def _record(job: Job, entry: Entry, answer: fetching.Answer | Px0Error | None) -> Outcome:
    if isinstance(answer, Listing):
        entries = {found.key: found for found in map(jobs.entry_for, answer.links)}
        for old in job.entries:
            entries.pop(old.key, None)
        entry.is_list, entry.title = True, answer.title
        if len(job.entries) + len(entries) > fetching.MOST_VIDEOS + 1:
            answer = Px0Error(f"it has more videos than the limit of {fetching.MOST_VIDEOS:,}")
        elif not answer.links:
            answer = Px0Error("it lists no videos")
        else:
            job.entries += entries.values()
    if isinstance(answer, Px0Error):
        entry.fail(str(answer))
        return Outcome.FAILED
    entry.reset(JobState.DONE)
    return Outcome.LISTED if entry.is_list else Outcome.FETCHED if answer else Outcome.KNOWN


def _summary(queue: list[Job], tried: dict[tuple[str, str], Outcome]) -> str:
    counts = Counter(tried.values())
    parts = [f"{counts[Outcome.FETCHED]} fetched"]
    parts += [
        f"{counts[outcome]} {outcome}" for outcome in (Outcome.KNOWN, Outcome.FAILED) if counts[outcome]
    ]
    states = Counter(entry.state for job in queue for entry in job.entries)
    parts += [
        f"{states[state]} {words}"
        for state, words in ((JobState.QUEUED, "still queued"), (JobState.SET_ASIDE, "set aside"))
        if states[state]
    ]
    failures = [
        (job, entry)
        for job in queue
        for entry in job.entries
        if tried.get((job.id, entry.key)) is Outcome.FAILED
    ]
    if not failures:
        return ", ".join(parts)
    job, entry = min(failures, key=lambda failure: failure[0].fetched)
    name = " ".join(addresses.masked(entry.title or addresses.canonical(entry.url), entry.url).split())
    detail = f"{', '.join(parts)} ({name}: {entry.reason}); see `px0 brain queue`"
    if not job.fetched:
        raise Px0Error(detail)
    return detail
