"""Finding passages by text as people type it."""

import os
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from px0.brain import index, indexfile, ranking, vault
from px0.config import Config
from px0.store import Store

_REPEAT_WEIGHT = 0.85
"""Each further passage of a note counts less, so that one long note does not fill the answer."""
_SPARE = 100


class Passage(Struct):
    path: str
    """From the brain's folder."""
    heading: str
    text: str
    score: float
    """1 for the best of this search."""


def search(store: Store, config: Config, text: str, limit: int = 10) -> list[Passage]:
    """Best first. An index that is missing, behind or damaged is put right on the way."""
    folder = vault.locate(store, config)
    damaged = False
    try:
        with closing(indexfile.connect(store)) as db:
            if indexfile.is_untouched(store) and index.is_current(db, folder):
                found, is_fresh = _look_up(db, folder, text, limit)
                if is_fresh:
                    return found
    except sqlite3.Error as error:
        indexfile.raise_unless_damage(store, error)
        damaged = True
    while True:
        index.update(store, config, rebuild=damaged)
        try:
            with closing(indexfile.connect(store)) as db:
                return _look_up(db, folder, text, limit)[0]
        except sqlite3.Error as error:
            indexfile.raise_unless_damage(store, error)
            if damaged:
                raise indexfile.unusable(store, error) from None
            damaged = True


def _look_up(db: sqlite3.Connection, folder: Path, text: str, limit: int) -> tuple[list[Passage], bool]:
    """The passages, and whether their notes are still as they were indexed."""
    db.execute("BEGIN")
    shown: Counter[bytes] = Counter()
    rows: list[tuple[float, bytes, str, str, str]] = []
    for passage, score in ranking.best(db, text, limit + _SPARE):
        row = db.execute(
            "SELECT path, stamp, heading, text FROM passages JOIN notes ON notes.id = note WHERE passages.id = ?",
            (passage,),
        ).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("a passage is missing")
        path, stamp, heading, content = row
        rows.append((score * _REPEAT_WEIGHT ** shown[path], path, stamp, heading, content))
        shown[path] += 1
    rows = sorted(rows, key=lambda row: -row[0])[:limit]
    found = [
        Passage(path.decode(errors="replace"), heading, content, float(f"{score / rows[0][0]:.3g}"))
        for score, path, _, heading, content in rows
    ]
    return found, all(index.is_unchanged(folder, os.fsdecode(path), stamp) for _, path, stamp, *_ in rows)
