"""The ingest queue's file. It stands alone, as neither the notes nor a backup could give it again."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

import msgspec
from msgspec import Struct

from px0.brain import addresses
from px0.brain.fetching import Link
from px0.errors import Px0Error
from px0.files import write_atomically
from px0.locks import locked
from px0.store import Store

MAX_ATTEMPTS = 3


class JobState(StrEnum):
    QUEUED = "queued"
    SET_ASIDE = "set_aside"
    DONE = "done"


class Entry(Struct, omit_defaults=True):
    """A video, or a list of them: yt-dlp tells which."""

    url: str
    key: str
    title: str | None = None
    date: str | None = None
    item: int | None = None
    state: JobState = JobState.QUEUED
    is_list: bool = False
    attempts: int = 0
    reason: str | None = None

    def fail(self, reason: str) -> None:
        self.attempts, self.reason = self.attempts + 1, reason
        if self.attempts >= MAX_ATTEMPTS:
            self.state = JobState.SET_ASIDE

    def reset(self, state: JobState) -> None:
        self.state, self.attempts, self.reason = state, 0, None


class Job(Struct):
    added_at: float
    entries: list[Entry]
    """First what the user added, then what it was found to hold."""

    @property
    def id(self) -> str:
        return self.entries[0].key

    @property
    def url(self) -> str:
        """As it may be shown."""
        return addresses.masked(self.entries[0].url, self.entries[0].url)

    @property
    def state(self) -> JobState:
        states = {entry.state for entry in self.entries}
        return next(state for state in JobState if state in states)

    @property
    def fetched(self) -> int:
        return sum(entry.state is JobState.DONE and not entry.is_list for entry in self.entries)


def entry_for(link: Link) -> Entry:
    source = addresses.canonical(link.url) + (f"#{link.item}" if link.item else "")
    return Entry(link.url, addresses.key_of(source), link.title, link.date, link.item)


def load(store: Store) -> list[Job]:
    path = store.state / "ingest-queue.json"
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[Job])
    except FileNotFoundError:
        return []
    except msgspec.DecodeError as error:
        raise Px0Error(
            f"{path}: the ingest queue is damaged ({error}); delete it and add the playlists again, "
            "which fetches only the videos that have no note"
        ) from None


@contextmanager
def editing(store: Store) -> Iterator[list[Job]]:
    """The jobs, saved after the block. Nothing slow belongs in it."""
    with locked(store.locks / "ingest-queue"):
        jobs = load(store)
        yield jobs
        write_atomically(store.state / "ingest-queue.json", msgspec.json.encode(jobs))


def enqueue(store: Store, url: str) -> Job:
    """A playlist that is there already is listed again, for the videos that it has gained."""
    first = entry_for(Link(url))
    with editing(store) as jobs:
        job = next((job for job in jobs if job.id == first.key), None)
        if job is None:
            jobs.append(job := Job(time.time(), [first]))
        for entry in job.entries:
            if entry.is_list or entry.state is JobState.SET_ASIDE:
                entry.reset(JobState.QUEUED)
    return job
