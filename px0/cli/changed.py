"""What the commands that change a workflow share: pairs, questions and the answer."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from px0.cli import output
from px0.errors import UsageError

if TYPE_CHECKING:
    from px0.ops.saving import Saved


def pairs(texts: Iterable[str] | None, flag: str, separator: str = "=") -> dict[str, str]:
    split = [text.partition(separator) for text in texts or ()]
    if not all(name.strip() and found for name, found, _ in split):
        raise UsageError(f"{flag} takes NAME{separator}VALUE")
    return {name.strip(): value for name, _, value in split}


def agrees(question: str) -> bool:
    """With no terminal there is nobody to ask, and the answer is no."""
    if not sys.stdin.isatty():
        return False
    print(output.printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        output.warn(f"warning: {warning}")


def announce(saved: "Saved", headline: str, as_json: bool) -> None:
    if as_json:
        output.print_json(saved)
    else:
        output.say(headline)
        fires = "\n".join(map(output.local_and_relative, saved.next_fires))
        skipping = f"the next {saved.skips_left}" if saved.skips_left else None
        output.fields([("Fires", saved.schedule), ("Next", fires), ("Skipping", skipping)])
    warn(saved.warnings)
