"""Putting secrets back into text that was shown masked and then edited."""

import re
from collections import defaultdict
from typing import Any

from px0.errors import RefusedError
from px0.masking import MASK, Masker

_SEPARATORS = re.compile(r"(, +|[{}\[\]]| +#)")
_KEY = re.compile(r"""(?<![\w.-])([\w.-]+)["']? *:(?:\s|$)""")
_RULE = re.compile(r"\s*#[\s*#=-]*")
_LONE_MASK = re.compile(rf"(?<!\*){re.escape(MASK)}(?!\*)")


class MaskError(RefusedError):
    def __init__(self, where: str, line: int) -> None:
        self.line = line
        self.cause = f"holds {MASK}, and it is unclear which secret that stands for; type the value in full"
        super().__init__(f"{where}: {self.cause}")


def unmask(edited: str, original: str, masker: Masker, label: str) -> str:
    """A mask is known by the `key: value` around it, which must be as it was shown. Raises MaskError."""
    lines, shown = edited.split("\n"), masker.text(original).split("\n")
    before: dict[str, list[tuple[int, list[str]]]] = defaultdict(list)
    for number, (masked, real) in enumerate(zip(shown, original.split("\n"), strict=True)):
        secrets = iter(_secrets_in(masked, real, masker))
        for piece in _masked_pieces(masked):
            before[_identity(piece, shown, number)].append(
                (number, [next(secrets) for _ in range(piece.count(MASK))])
            )
    hides_secrets = shown != original.split("\n")
    after: dict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(lines):
        for piece in _masked_pieces(line):
            after[_identity(piece, lines, number)].append(number)
    taken: dict[str, int] = defaultdict(int)

    def restored(piece: str, number: int) -> str:
        identity = _identity(piece, lines, number)
        olds, news = before[identity], after[identity]
        if olds and all(secrets == olds[0][1] for _, secrets in olds):
            secrets = olds[0][1]
        elif olds and _stretch(shown, olds[0][0], olds[-1][0]) == _stretch(lines, news[0], news[-1]):
            # Masks that look alike, such as the lines of a key, go by their order while that is untouched.
            secrets = olds[taken[identity]][1]
            taken[identity] += 1
        elif _RULE.fullmatch(lines[number]) or not (hides_secrets or _LONE_MASK.search(piece)):
            return piece
        else:
            raise MaskError(f"{label}:{number + 1}" if len(lines) > 1 else label, number + 1)
        return "".join(part + secret for part, secret in zip(piece.split(MASK), [*secrets, ""], strict=True))

    return "\n".join(
        "".join(restored(piece, number) if MASK in piece else piece for piece in _SEPARATORS.split(line))
        for number, line in enumerate(lines)
    )


def unmask_value(value: Any, current: Any, masker: Masker, key: str) -> Any:
    """The same for a key's new value, given the one that it has now."""
    if isinstance(value, dict):
        olds = current if isinstance(current, dict) else {}
        return {name: unmask_value(v, olds.get(name), masker, f"{key}.{name}") for name, v in value.items()}
    if isinstance(value, list):
        items = current if isinstance(current, list) else []
        if value == masker.data(items):
            return items
        twins = [[old for old in items if masker.data(old) == item] for item in value]
        return [
            unmask_value(item, found[0] if len(found) == 1 else None, masker, key)
            for item, found in zip(value, twins, strict=True)
        ]
    if isinstance(value, str) and MASK in value:
        return unmask(value, current if isinstance(current, str) else "", masker, key)
    return value


def _masked_pieces(line: str) -> list[str]:
    return [piece for piece in _SEPARATORS.split(line) if MASK in piece]


def _identity(piece: str, lines: list[str], number: int) -> str:
    """A line of a block, or an item of a list, has no key of its own and goes by the one above it."""
    above = (lines[index] for index in range(number, -1, -1))
    key = _KEY.search(piece) or next(filter(None, map(_KEY.search, above)), None)
    return f"{key[1] if key else ''} {piece.lstrip(' #').rstrip()}"


def _stretch(lines: list[str], first: int, last: int) -> list[str]:
    return [line.strip() for line in lines[first : last + 1]]


def _secrets_in(masked: str, real: str, masker: Masker) -> list[str]:
    """What each mask of a line stands for; stars that were typed stand for themselves."""
    if MASK not in masked:
        return []
    any_secret = "(" + "|".join(map(re.escape, [*masker.secrets, MASK])) + ")"
    found = re.fullmatch(any_secret.join(map(re.escape, masked.split(MASK))), real)
    if found is None:
        raise RefusedError("a secret here cannot be told from the stars beside it; use `px0 workflows edit`")
    return list(found.groups())
