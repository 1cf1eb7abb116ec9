"""Which passages answer a search best, in a time that does not grow with how common its words are."""

import sqlite3

from px0.brain import words

MOST_SCORED = 4000
"""Scoring is what costs. Of more matches than this, the likeliest are scored."""
_MOST_WORDS = 64
_MOST_TERMS = 12
_SCORE = "-bm25(words, 4.0, 6.0, 1.0)"  # above, heading, text
_NEWEST = "SELECT rowid FROM words(?) ORDER BY rowid DESC LIMIT ?"


def best(db: sqlite3.Connection, text: str, count: int) -> list[tuple[int, float]]:
    """Passages' ids and scores: of those with all the words, or if there are none, of those with some."""
    typed = words.tokens(text)
    wanted = [_term(word) for word in words.telling(typed)[:_MOST_WORDS]]
    matches = {term: _count(db, term) for term in wanted}
    terms = sorted(filter(matches.get, wanted), key=matches.__getitem__)[:_MOST_TERMS]
    if not terms:
        return []
    if all(matches.values()):
        # The words as typed, side by side, match nothing more but add to the score.
        is_phrase = 1 < len(typed) <= _MOST_TERMS and matches[terms[0]] <= MOST_SCORED
        phrase = f' OR "{" ".join(typed)}"' if is_phrase else ""
        if found := _with_all(db, " AND ".join(terms), phrase, count):
            return found
    return _with_some(db, terms, matches, count)


def _term(word: str) -> str:
    return f'"{word}"*' if len(word) == 1 and words.is_unspaced(word) else f'"{word}"'


def _count(db: sqlite3.Connection, query: str) -> int:
    """Up to one more than can be scored."""
    sql = "SELECT count(*) FROM (SELECT 1 FROM words(?) LIMIT ?)"
    return int(db.execute(sql, (query, MOST_SCORED + 1)).fetchone()[0])


def _with_all(db: sqlite3.Connection, query: str, phrase: str, count: int) -> list[tuple[int, float]]:
    if _count(db, query) <= MOST_SCORED:
        return _scored(db, f"({query}){phrase}", count, [])
    return _scored(db, query, count, [f"{{above heading}}: ({query})", query])


def _with_some(
    db: sqlite3.Connection, terms: list[str], matches: dict[str, int], count: int
) -> list[tuple[int, float]]:
    """`terms` come rarest first. A passage with only the common ones would score little."""
    rare = [
        term for at, term in enumerate(terms, 1) if sum(map(matches.__getitem__, terms[:at])) <= MOST_SCORED
    ]
    if rare == terms:
        return _scored(db, " OR ".join(terms), count, [])
    if len(terms) == 1:
        return _with_all(db, terms[0], "", count)
    common = terms[len(rare) :][:4]
    likely = [" OR ".join(rare)] if rare else []
    likely += [" AND ".join(common[:length]) for length in {len(common), 2, 1}]
    return _scored(db, " OR ".join(rare + common), count, likely, whole=bool(rare))


def _scored(
    db: sqlite3.Connection, query: str, count: int, among: list[str], *, whole: bool = False
) -> list[tuple[int, float]]:
    """With `among`, only the newest matches of those queries are scored; with `whole`, all of the first's."""
    shares = [MOST_SCORED if whole and not at else MOST_SCORED // 4 for at in range(len(among))]
    union = " UNION ALL ".join([f"SELECT * FROM ({_NEWEST})"] * len(among))
    # The + keeps SQLite from starting the search, with its statistics, anew for each row.
    sql = f"SELECT rowid, {_SCORE} FROM words(?) {f'WHERE +rowid IN ({union})' if among else ''}"
    limits = [value for pair in zip(among, shares, strict=True) for value in pair]
    return db.execute(f"{sql} ORDER BY 2 DESC, 1 LIMIT ?", (query, *limits, count)).fetchall()
