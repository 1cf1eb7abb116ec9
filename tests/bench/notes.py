"""A vault of made-up notes, about 5 kB each, whose words follow Zipf's law as real text does."""

import random
from itertools import accumulate, product
from pathlib import Path

COMMON = """the of and to a in is that it for was on with as be at by this not are from or have an they which
one you were all we when there can more if out so what time about up them some could into other than then
project meeting work people system data plan review team design backup server budget garden recipe travel
café naïve über"""
_SYLLABLES = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aeiou"]


def vocabulary(size=60_000):
    """The commonest first."""
    chance = random.Random(1)
    made_up = ["".join(parts) for length in (2, 3) for parts in product(_SYLLABLES, repeat=length)]
    return COMMON.split() + chance.sample(made_up, size)


def write_notes(folder, count):
    """The same notes every time, a hundred to a subfolder. Returns how many bytes they take."""
    chance, words = random.Random(2), vocabulary()
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def some(least, most):
        return " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(least, most)))

    def paragraph():
        return " ".join(f"{some(8, 24).capitalize()}." for _ in range(chance.randint(2, 7)))

    size = 0
    for number in range(count):
        blocks = [f"---\ntags: [{some(1, 1)}, {some(1, 1)}]\n---", f"# {some(2, 6).title()}", paragraph()]
        for _ in range(chance.randint(2, 8)):
            blocks += [f"## {some(1, 4).capitalize()}", *(paragraph() for _ in range(chance.randint(1, 3)))]
        path = Path(folder, f"folder-{number // 100:03}", f"note-{number:05}.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_bytes("\n\n".join(blocks).encode() + b"\n")
    return size
