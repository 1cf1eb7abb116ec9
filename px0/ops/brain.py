"""Searching the brain, adding to it, and looking after its queue."""

from typing import TYPE_CHECKING

from msgspec import Struct

from px0 import clock
from px0.brain import index
from px0.brain import search as searching
from px0.errors import NotFoundError, UsageError, check_range
from px0.ops.access import Access

if TYPE_CHECKING:
    from px0.brain.adding import Added
    from px0.brain.jobs import Job

MOST_RESULTS = 1000


class FailedEntry(Struct):
    url: str
    title: str | None
    state: str
    attempts: int
    reason: str


class JobRow(Struct):
    id: str
    url: str
    title: str | None
    state: str
    added_at: str
    videos: int | None
    """None until the playlist has been listed."""
    fetched: int
    reason: str | None
    failures: list[FailedEntry]


def search(access: Access, text: str, limit: int = 10) -> list[searching.Passage]:
    check_range("the limit", limit, 1, MOST_RESULTS)
    return searching.search(access.store, access.config, text, limit)


def reindex(access: Access, *, rebuild: bool = False) -> index.Indexed:
    return index.update(access.store, access.config, rebuild=rebuild)


def add(access: Access, source: str, kind: str | None = None, title: str | None = None) -> "Added":
    """`source` may be any file that px0 can read: a face that serves others must think before offering it."""
    from px0.brain import adding
    from px0.brain.addresses import Kind

    if kind is not None and kind not in list(Kind):
        raise UsageError(f'"{kind}" is not a kind of source; use one of {", ".join(Kind)}')
    return adding.add(access.store, access.config, source, Kind(kind) if kind else None, title)


def list_queue(access: Access, *, finished: bool = False) -> list[JobRow]:
    from px0.brain import jobs

    return [_row(job) for job in jobs.load(access.store) if finished or job.state is not jobs.JobState.DONE]


def retry(access: Access, job_id: str | None = None) -> list[JobRow]:
    """Give fresh attempts to what has failed, in one job or in all. Returns the jobs that had any."""
    from px0.brain import jobs

    with jobs.editing(access.store) as queue:
        chosen = queue if job_id is None else [_find(queue, job_id)]
        failing = [job for job in chosen if any(entry.reason for entry in job.entries)]
        for entry in (entry for job in failing for entry in job.entries if entry.reason):
            entry.reset(jobs.JobState.QUEUED)
    return [_row(job) for job in failing]


def remove(access: Access, job_id: str) -> JobRow:
    """Forget a job. Its notes stay."""
    from px0.brain import jobs

    with jobs.editing(access.store) as queue:
        queue.remove(job := _find(queue, job_id))
    return _row(job)


def _find(queue: "list[Job]", job_id: str) -> "Job":
    found = [job for job in queue if job_id and (job.id.startswith(job_id) or job.url == job_id)]
    if len(found) != 1:
        raise NotFoundError(f'"{job_id}" names {len(found) or "no"} jobs; see `px0 brain queue --all`')
    return found[0]


def _row(job: "Job") -> JobRow:
    from px0.brain.addresses import canonical, masked

    first = job.entries[0]
    failures = [
        FailedEntry(
            masked(canonical(entry.url), entry.url), entry.title, entry.state, entry.attempts, entry.reason
        )
        for entry in job.entries
        if entry.reason
    ]
    is_listed = first.is_list or job.fetched
    return JobRow(
        id=job.id,
        url=job.url,
        title=first.title,
        state=job.state,
        added_at=clock.iso(job.added_at),
        videos=sum(not entry.is_list for entry in job.entries) if is_listed else None,
        fetched=job.fetched,
        reason=failures[0].reason if failures else None,
        failures=failures,
    )
