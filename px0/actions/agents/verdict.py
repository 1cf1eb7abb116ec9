"""A yes/no question for an agent, and the reading of its answer."""

import re

import msgspec

from px0.actions.agents.prompt_text import fenced

# "No idea" and "yes and no" start like answers, so the word must stand apart from what follows.
_ANSWER = re.compile(
    r"[\s*_`\"'#>]*(?:answer[*_]*:[\s*_]*)?(yes|no)[*_`\"']*"
    r"(?:[ \t]*(?:[.,:;!–—\r\n]|-\s|$)|\s+(?=(?:because|it|this|they|there)\b))(.*)",
    re.IGNORECASE | re.DOTALL,
)


class Verdict(msgspec.Struct, frozen=True):
    yes: bool
    reason: str


def prompt_for(question: str, material: str) -> str:
    parts = [
        fenced("This is the input to judge.", material) if material.strip() else "The input is empty.",
        f"Question: {question}",
        "On the first line write only YES or NO, or UNSURE if you cannot tell. "
        "On the second, give your reason in one sentence.",
    ]
    return "\n\n".join(parts)


def read(answer: str) -> Verdict | None:
    """None unless it is plainly one or the other."""
    found = _ANSWER.match(answer)
    if not found:
        return None
    reason = " ".join(found[2].split()).lstrip("*_ ")
    return Verdict(found[1].lower() == "yes", reason or "the agent gave no reason")
