"""Keeping the index in step with the notes. It commits as it goes, so a killed build resumes."""

import os
import sqlite3
from heapq import nlargest
from pathlib import Path

from msgspec import Struct

from px0.brain import indexfile, vault
from px0.brain.words import fold
from px0.config import Config
from px0.errors import NotFoundError
from px0.locks import locked
from px0.phrasing import counted, some_of
from px0.store import Store

WATCHED_NOTES = 500
"""A search checks this many of the newest notes for edits; checking every one would make it slow."""
_NOTES_PER_COMMIT = 1000


class Indexed(Struct):
    notes: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    skipped: list[str] = []
    """Paths that are binary, too large or unreadable."""
    rebuilt: bool = False

    @property
    def detail(self) -> str:
        counts = {"added": self.added, "changed": self.changed, "removed": self.removed}
        parts = [", ".join(f"{count} {verb}" for verb, count in counts.items() if count) or "no changes"]
        if self.rebuilt:
            parts.append("the index was rebuilt")
        if self.skipped:
            names = some_of(self.skipped, 3)
            parts.append(f"{len(self.skipped)} skipped as binary, too large or unreadable ({names})")
        return f"{counted(self.notes, 'note')}: {'; '.join(parts)}"


def reindex(store: Store, config: Config) -> str:
    """The nightly step. It alone has the time to read the whole file, for damage done by the disk."""
    return update(store, config, verify=True).detail


def update(store: Store, config: Config, *, rebuild: bool = False, verify: bool = False) -> Indexed:
    folder = vault.locate(store, config)
    with locked(store.locks / "brain-index"):
        had_one = indexfile.path_of(store).exists() and indexfile.path_of(store).stat().st_size > 0
        if not rebuild and indexfile.is_untouched(store):
            try:
                with indexfile.writing(store) as db:
                    if indexfile.is_for(db, folder) and (not verify or _is_sound(db)):
                        return _catch_up(db, folder, Indexed())
            except sqlite3.Error as error:
                indexfile.raise_unless_damage(store, error)
        try:
            indexfile.create(store, folder)
            with indexfile.writing(store) as db:
                return _catch_up(db, folder, Indexed(rebuilt=had_one))
        except sqlite3.Error as error:
            raise indexfile.unusable(store, error) from None


def is_current(db: sqlite3.Connection, folder: Path) -> bool:
    """Whether it is complete, no note has come or gone, and none of the newest was edited."""
    watched = indexfile.get(db, "watched") if indexfile.is_for(db, folder) else {}
    return bool(watched) and all(is_unchanged(folder, path, stamp) for path, stamp in watched.items())


def is_unchanged(folder: Path, path: str, stamp: str) -> bool:
    return stamp != vault.UNSETTLED and vault.stamp(f"{folder}/{path}") == stamp


def _is_sound(db: sqlite3.Connection) -> bool:
    with db:
        db.execute("INSERT INTO words (words) VALUES ('integrity-check')")
    return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")


def _catch_up(db: sqlite3.Connection, folder: Path, done: Indexed) -> Indexed:
    known = {os.fsdecode(path): stamp for path, stamp in db.execute("SELECT path, stamp FROM notes")}
    if folder.is_dir():
        if known and indexfile.get(db, "place") != vault.identity(folder) and not os.listdir(folder):
            raise NotFoundError(
                f"the brain {folder} is empty, and not the folder that was indexed; mount it, "
                "or start afresh with `px0 brain reindex --rebuild`"
            )
        indexfile.put(db, "place", vault.identity(folder))
    found = vault.survey(folder)
    indexfile.put(db, "watched", None)
    for path in known.keys() - found.notes.keys():
        done.removed += _forget(db, path)
    # Oldest first: where a search must choose among too many matches, it takes the last rows.
    stale = sorted(
        (stamp, path)
        for path, stamp in found.notes.items()
        if stamp == vault.UNSETTLED or known.get(path) != stamp
    )
    for number, (stamp, path) in enumerate(stale, 1):
        _take_in(db, folder, path, stamp, done)
        if number % _NOTES_PER_COMMIT == 0:
            db.commit()
    newest = nlargest(WATCHED_NOTES, found.notes.items(), key=lambda note: note[1])
    indexfile.put(db, "watched", found.folders | dict(newest))
    db.commit()
    left_out = [path for (path,) in db.execute("SELECT path FROM notes WHERE digest IS NULL")]
    done.notes = len(found.notes) - len(left_out)
    done.skipped = sorted(
        path.decode(errors="replace") for path in (*left_out, *map(os.fsencode, found.unreadable))
    )
    return done


def _take_in(db: sqlite3.Connection, folder: Path, path: str, stamp: str, done: Indexed) -> None:
    from hashlib import sha256

    from px0.brain import passages

    name, text = os.fsencode(path), None
    try:
        content = vault.read(f"{folder}/{path}")
        text = None if content is None else passages.decode(content)
    except OSError:
        stamp = vault.UNSETTLED  # So that it is tried again, though it has not changed.
    digest = None if text is None else sha256(text.encode()).digest()[:16]
    if db.execute("UPDATE notes SET stamp = ? WHERE path = ? AND digest = ?", (stamp, name, digest)).rowcount:
        return
    was_indexed = _forget(db, path)
    note = db.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?)", (name, stamp, digest)).lastrowid
    if text is None:
        done.removed += was_indexed
        return
    done.changed += was_indexed
    done.added += not was_indexed
    stem = os.path.splitext(os.path.basename(name))[0].decode(errors="replace")
    for piece in passages.cut(stem, text):
        row = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", (note, *piece)).lastrowid
        db.execute(
            "INSERT INTO words (rowid, above, heading, text) VALUES (?, ?, ?, ?)", (row, *map(fold, piece))
        )


def _forget(db: sqlite3.Connection, path: str) -> bool:
    """Whether it had been indexed."""
    note = db.execute("SELECT id FROM notes WHERE path = ?", (os.fsencode(path),)).fetchone()
    if note is None:
        return False
    rows = db.execute("SELECT id, above, heading, text FROM passages WHERE note = ?", note).fetchall()
    db.executemany(
        "INSERT INTO words (words, rowid, above, heading, text) VALUES ('delete', ?, ?, ?, ?)",
        ((row, *map(fold, piece)) for row, *piece in rows),
    )
    db.execute("DELETE FROM passages WHERE note = ?", note)
    db.execute("DELETE FROM notes WHERE id = ?", note)
    return bool(rows)
