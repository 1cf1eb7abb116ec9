"""Text as the index sees it. Notes and searches go through the same folding."""

import re
import unicodedata
from functools import lru_cache

TOKENIZER = "porter unicode61 remove_diacritics 0 categories 'L* N* M*'"

# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces; Hangul joins its particles to the word.
_UNSPACED = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x3007), (0x3040, 0x30FF),
    (0x3400, 0x9FFF), (0xAC00, 0xD7AF), (0x20000, 0x323AF),
)  # fmt: skip
# Accents, Hebrew and Arabic vowel points, soft hyphens, joiners and variation selectors.
_IGNORED = (
    (0x00AD, 0x00AD), (0x0300, 0x036F), (0x0591, 0x05BD), (0x05C1, 0x05C2), (0x0640, 0x0640),
    (0x064B, 0x065F), (0x200B, 0x200D), (0x20E3, 0x20E3), (0xFE00, 0xFE0F),
)  # fmt: skip
_PLAIN = dict.fromkeys(point for first, last in _IGNORED for point in range(first, last + 1)) | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been but by can could d did didn do does doesn don for from had
        has have how i if in into is isn it its ll m me my not of on or our re s should so t than that the
        their them then there these they this those to ve was we were what when where which who whom why
        will with would you your""",
    )
)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")


def fold(text: str) -> str:
    """Without accents, and with unspaced scripts cut into overlapping pairs of characters."""
    return text if text.isascii() else _BEYOND_ASCII.sub(lambda run: _fold_run(run[0]), text)


@lru_cache(maxsize=1024)
def _fold_run(run: str) -> str:
    # Symbols go first, or the ™ of a name would become letters of it.
    letters = "".join(c if unicodedata.category(c)[0] in "LNM" or ord(c) in _PLAIN else " " for c in run)
    plain = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", letters).casefold().translate(_PLAIN))
    unspaced = [*map(is_unspaced, plain), False]
    # The last of a run stands alone, so that every character starts a token and can be found by itself.
    return "".join(
        f" {plain[at : at + 1 + unspaced[at + 1]]} " if unspaced[at] else character
        for at, character in enumerate(plain)
    )


@lru_cache(maxsize=16384)
def is_unspaced(character: str) -> bool:
    return any(first <= ord(character) <= last for first, last in _UNSPACED)


def tokens(text: str) -> list[str]:
    """The words of a search, in order. None holds a quote or an operator's punctuation."""
    return re.findall(r"(?:[a-z0-9]|[^\x00-\x7f])+", fold(text).lower())


def telling(words: list[str]) -> list[str]:
    """The distinct words that say what is wanted: a question's filler counts only if there is no other."""
    distinct = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not (len(before) == 2 and before[1] == word and is_unspaced(word))
    ]
    return list(dict.fromkeys([word for word in distinct if word not in _FILLER] or distinct))
