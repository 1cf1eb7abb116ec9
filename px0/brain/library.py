"""The notes that px0 writes, under `ingested/` in the brain. None is ever overwritten."""

import json
import os
import time
import unicodedata
from contextlib import suppress
from pathlib import Path

from px0.brain import addresses, passages, vault
from px0.brain.fetching import Document
from px0.errors import Px0Error
from px0.files import make_folder, write_atomically
from px0.phrasing import numbered

FOLDER = "ingested"
_LONGEST_NAME = 100
"""Bytes."""


def file_name(title: str) -> str:
    """Letters and digits of any script, joined by hyphens: no path, option, dot-file or control character."""
    lowered = unicodedata.normalize("NFC", title.lower())
    words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in lowered).split()
    return "-".join(words).encode()[:_LONGEST_NAME].decode(errors="ignore").strip("-") or "note"


def by_key(brain: Path) -> dict[str, list[Path]]:
    """The notes by the key of their source, also if they were renamed."""
    notes: dict[str, list[Path]] = {}
    for path in sorted((brain / FOLDER).rglob("*.md")):
        if path.is_file():
            with suppress(OSError), open(path, "rb") as file:
                front, _ = passages.split_front_matter(passages.decode(file.read(16384)) or "")
                notes.setdefault(front.get("source_key", ""), []).append(path)
    return notes


def body_of(document: Document) -> str:
    text = passages.split_front_matter(document.text)[1].replace("\0", "").strip()
    return f"\n{text}\n" if text.startswith("# ") else f"\n# {_one_line(document.title)}\n\n{text}\n"


def holds(note: Path, document: Document) -> bool:
    return (passages.decode(vault.read(note) or b"") or "").endswith(body_of(document))


def save(brain: Path, document: Document, source: str, key: str) -> Path:
    today = time.strftime("%Y-%m-%d")
    own = passages.split_front_matter(document.text)[0]
    values = {
        "title": document.title,
        "source": addresses.masked(source, source),
        "date": document.date or own.get("date") or today,
        "author": document.author or own.get("author"),
        "aliases": own.get("aliases"),
        "tags": own.get("tags"),
        "added": today,
        "source_key": key,
    }
    front = "".join(
        f"{name}: {json.dumps(_one_line(value, 2000), ensure_ascii=False)}\n"
        for name, value in values.items()
        if value
    )
    content = f"---\n{front}---\n{body_of(document)}".encode(errors="replace")
    if len(content) > vault.LARGEST_NOTE:
        raise Px0Error(f"its text is larger than the limit of {vault.LARGEST_NOTE >> 20} MiB for a note")
    return _create(make_folder(brain / FOLDER), file_name(document.title), content)


def _create(folder: Path, name: str, content: bytes) -> Path:
    for candidate in numbered(name):
        path = folder / f"{candidate}.md"
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                write_atomically(path, content, overwrite=False)
                break
    return path


def _one_line(text: str, longest: int = 300) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:longest]
