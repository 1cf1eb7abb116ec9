"""Which passages answer a search best, in a time that does not grow with how common its words are."""

import sqlite3
from itertools import accumulate, chain

from px0.brain import words

MOST_SCORED = 6000
"""Scoring is what costs. Of more matches than this, the likeliest are scored."""
_SAMPLE = 400
_MOST_WORDS = 64
_MOST_TERMS = 12
_MOST_COMMON_TERMS = 4
_LONGEST_PHRASE = 6
_SCORE = "-bm25(words, 4.0, 6.0, 1.0)"  # above, heading, text
_NEWEST = "SELECT * FROM (SELECT rowid FROM words(?) ORDER BY rowid DESC LIMIT ?)"

Scored = list[tuple[int, float]]


def best(db: sqlite3.Connection, text: str, count: int) -> Scored:
    """Passages' ids and scores: of those with all the words, or if there are none, of those with some."""
    typed = words.tokens(text)
    matches = {term: _count(db, term) for term in map(_term, words.telling(typed)[:_MOST_WORDS])}
    terms = sorted(filter(matches.get, matches), key=matches.__getitem__)[:_MOST_TERMS]
    if not terms:
        return []
    if len(terms) == 1 or all(matches.values()):
        query = " AND ".join(terms)
        found = matches.get(query) or _count(db, query)
        if found > MOST_SCORED:
            return _scored(db, query, count, {f"{{above heading}}: ({query})": _SAMPLE, query: _SAMPLE})
        if found:
            # The words side by side, as typed, match nothing more but add to the score.
            phrase = f" OR {_term(' '.join(typed))}" if 1 < len(typed) <= _LONGEST_PHRASE else ""
            return _scored(db, f"({query}){phrase}", count, {})
    return _with_some(db, {term: matches[term] for term in terms}, count)


def _term(text: str) -> str:
    """A lone character of an unspaced script is the start of a pair in the index."""
    last = text.rpartition(" ")[2]
    return f'"{text}"*' if len(last) == 1 and words.is_unspaced(last) else f'"{text}"'


def _count(db: sqlite3.Connection, query: str) -> int:
    """Up to one more than can be scored."""
    sql = "SELECT count(*) FROM (SELECT 1 FROM words(?) LIMIT ?)"
    return int(db.execute(sql, (query, MOST_SCORED + 1)).fetchone()[0])


def _with_some(db: sqlite3.Connection, matches: dict[str, int], count: int) -> Scored:
    """`matches` come rarest first. The best passages have a rare word, or several of the common ones."""
    totals = zip(matches, accumulate(matches.values()), strict=True)
    rare = [term for term, total in totals if total <= MOST_SCORED]
    common = list(matches)[len(rare) :][:_MOST_COMMON_TERMS]
    among = {" AND ".join(common[:length]): _SAMPLE for length in range(1, len(common) + 1)}
    if rare and common:
        among[" OR ".join(rare)] = MOST_SCORED
    return _scored(db, " OR ".join(rare + common), count, among)


def _scored(db: sqlite3.Connection, query: str, count: int, among: dict[str, int]) -> Scored:
    """With `among`, only so many of the newest matches of each of those queries are scored."""
    sql = f"SELECT rowid, {_SCORE} FROM words(?)"
    if among:
        # The + keeps SQLite from starting the search, with its statistics, anew for each row.
        sql = (
            f"WITH chosen (id) AS MATERIALIZED ({' UNION ALL '.join([_NEWEST] * len(among))}) {sql}"
            " WHERE rowid >= (SELECT min(id) FROM chosen) AND +rowid IN chosen"
        )
    parameters = (*chain.from_iterable(among.items()), query, count)
    return db.execute(f"{sql} ORDER BY 2 DESC, 1 LIMIT ?", parameters).fetchall()
