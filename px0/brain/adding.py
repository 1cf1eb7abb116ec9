"""Taking one source into the brain, or into the queue."""

import os
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from px0 import extras
from px0.brain import addresses, fetching, index, jobs, library, passages, vault
from px0.brain.addresses import Kind
from px0.brain.fetching import Document, Other, Reader
from px0.config import Config
from px0.errors import NotFoundError, Px0Error, UsageError
from px0.store import Store

_CONVERTED = (".pdf", ".html", ".htm", ".xhtml")


class AddStatus(StrEnum):
    ADDED = "added"
    UNCHANGED = "unchanged"
    QUEUED = "queued"


class Added(Struct):
    status: AddStatus
    source: str
    path: str | None = None
    """The note, from the brain's folder."""
    job: str | None = None


def add(
    store: Store, config: Config, source: str, kind: Kind | None = None, title: str | None = None
) -> Added:
    is_url = addresses.is_url(source)
    if is_url:
        extras.require("ingest")
    elif kind:
        raise UsageError(f'--as is for URLs, and "{source}" is not one; start it with https://')
    else:
        source = _existing_file(source)
    index.update(store, config)  # Refuses a bare mount point, before anything is written into it.
    brain = vault.locate(store, config)
    try:
        if is_url:
            added = _add_url(store, brain, source, kind or addresses.kind_of(source), title)
        else:
            added = _add_file(brain, Path(source), title)
    except Px0Error as error:
        raise Px0Error(f"cannot add {addresses.masked(source, source)}: {error}") from None
    index.update(store, config)
    return added


def _existing_file(source: str) -> str:
    path = os.path.abspath(os.path.expanduser(source))
    if os.path.isdir(path):
        raise UsageError(f"{path} is a folder; to search a folder of notes, set brain.path to it")
    if not os.path.isfile(path):
        raise NotFoundError(
            f"there is no file {path}; give a file's path, or a URL that starts with https://"
        )
    return path


def _add_url(store: Store, brain: Path, url: str, kind: Kind, title: str | None) -> Added:
    source = addresses.canonical(url, kind)
    if kind is Kind.PLAYLIST:
        job = jobs.enqueue(store, source)
        return Added(AddStatus.QUEUED, job.url, job=job.id)
    if kind is Kind.VIDEO and (notes := library.by_key(brain).get(addresses.key_of(source))):
        return _result(AddStatus.UNCHANGED, source, brain, notes[0])
    answer = fetching.fetch(Reader.VIDEO if kind is Kind.VIDEO else Reader.PAGE, source)
    if isinstance(answer, Document):
        # A page's own text must not pass for the transcript of the video on it.
        return _keep(brain, answer, source, title, "#text" if kind is Kind.PAGE else "")
    return _add_url(store, brain, url, answer.kind if isinstance(answer, Other) else Kind.PLAYLIST, title)


def _add_file(brain: Path, path: Path, title: str | None) -> Added:
    if path.suffix.lower() in _CONVERTED:
        document = fetching.fetch(Reader.FILE, str(path))
        assert isinstance(document, Document)
        return _keep(brain, document, str(path), title)
    content = vault.read(path)
    if content is None:
        raise Px0Error(f"it is larger than the limit of {vault.LARGEST_NOTE >> 20} MiB for a note")
    text = passages.decode(content)
    if not text or text.isspace():
        raise Px0Error("it is empty" if text is not None else "it is not a PDF, a page or UTF-8 text")
    if path.is_relative_to(brain) and str(path.relative_to(brain)) in vault.survey(brain).notes:
        return _result(AddStatus.UNCHANGED, str(path), brain, path)
    try:
        content.decode()
    except UnicodeError:
        raise Px0Error("it is not UTF-8 text, and a copy would lose letters; save it as UTF-8") from None
    return _keep(brain, Document(passages.title_of(text) or path.stem, text), str(path), title)


def _keep(brain: Path, document: Document, source: str, title: str | None, part: str = "") -> Added:
    """A source that has changed gets a second note: the user may have written in the first."""
    document.title, key = title or document.title, addresses.key_of(source + part)
    for note in library.by_key(brain).get(key, ()):
        if library.holds(note, document):
            return _result(AddStatus.UNCHANGED, source, brain, note)
    return _result(AddStatus.ADDED, source, brain, library.save(brain, document, source, key))


def _result(status: AddStatus, source: str, brain: Path, note: Path) -> Added:
    return Added(status, addresses.masked(source, source), str(note.relative_to(brain)))
