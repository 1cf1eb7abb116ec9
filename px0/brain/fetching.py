"""Asking the worker for a source's text. It is a process of its own, so that a hang costs one source."""

import sys
from enum import StrEnum

import msgspec
from msgspec import Struct

from px0 import extras, process
from px0.brain import addresses
from px0.durations import spell
from px0.errors import Px0Error

TIME_LIMIT = 120.0
LARGEST_DOWNLOAD = 50 << 20
MOST_VIDEOS = 5000


class Reader(StrEnum):
    VIDEO = "video"
    PAGE = "page"
    FILE = "file"


class Request(Struct):
    reader: Reader
    source: str
    item: int | None = None
    """Which of the videos that one page holds."""
    time_limit: float = 0


class Document(Struct, tag=True):
    title: str
    text: str
    date: str | None = None
    author: str | None = None


class Link(Struct):
    url: str
    title: str | None = None
    date: str | None = None
    item: int | None = None


class Listing(Struct, tag=True):
    title: str | None
    links: list[Link]


class Other(Struct, tag=True):
    """A page that is for yt-dlp to read."""

    kind: addresses.Kind


class Failure(Struct, tag=True):
    reason: str


Answer = Document | Listing | Other


def check_size(size: int) -> None:
    if size > LARGEST_DOWNLOAD:
        raise Px0Error(f"it is larger than the limit of {LARGEST_DOWNLOAD >> 20} MiB")


def fetch(reader: Reader, source: str, item: int | None = None) -> Answer:
    """Raises Px0Error with the bare reason."""
    extras.require("ingest")
    # On stdin, as a URL may hold a secret, and any user can read an argv.
    done = process.capture(
        [sys.executable, "-E", "-P", "-m", "px0.brain.worker"],
        stdin=msgspec.json.encode(Request(reader, source, item, TIME_LIMIT)),
        timeout=TIME_LIMIT,
    )
    if done.timed_out:
        raise Px0Error(f"it took longer than the limit of {spell(TIME_LIMIT)}")
    answer: Answer | Failure = (
        Failure(f"the reader {done.failure}")
        if done.failure
        else msgspec.json.decode(done.stdout, type=Answer | Failure)
    )
    if isinstance(answer, Failure):
        raise Px0Error(" ".join(addresses.masked(answer.reason, source).split())[:500])
    return answer
