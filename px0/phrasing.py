"""Parts of sentences and names that many messages share."""

import itertools
from collections.abc import Iterator, Sequence


def nearest(name: str, known: Sequence[str]) -> str:
    """A hint to append to a message about a misspelt name; empty if nothing is close."""
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), known, n=1)
    return f'; did you mean "{close[0]}"?' if close else ""


def some_of(names: Sequence[str], most: int = 10) -> str:
    """A list for a message, which stays short however many there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def numbered(stem: str) -> Iterator[str]:
    """Names to try until one is free: the stem, then with -2, -3 and so on."""
    yield stem
    yield from (f"{stem}-{number}" for number in itertools.count(2))


def literal_variable(path: str) -> str:
    """A hint to end a message about a missing path, if it was typed as for a shell."""
    return "; a path takes no variables, but ~ is your home" if "$" in path else ""
