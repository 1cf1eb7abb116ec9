"""Cutting a note into passages, each under its heading."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST = 1500
"""Characters in a passage."""
_LONGEST_LABEL = 300
_FRONT_MATTER = r"---[ \t]*\n(?=[\w\"'#-])(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
_LANDMARK = r"""(?mx) ^[ ]{0,3} (?:
    (?P<fence> `{3,}+(?!.*`) | ~{3,} ) (?P<info> .* )
  | (?P<marks> \#{1,6} ) [ \t]+ (?P<name> \S.* )
  | (?P<rule> ={3,} | -{3,} ) [ \t]*
)$"""


class Piece(NamedTuple):
    above: str
    """What else names it: the note's title, file name, aliases and tags, and the outer headings."""
    heading: str
    text: str


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The top-level values, as text, and the body. By pattern, as a vault's YAML is often not valid."""
    found = re.match(_FRONT_MATTER, text, re.DOTALL)
    if not found or (found[1] and not re.search(r"(?m)^[\w -]+:", found[1])):
        return {}, text
    pairs = re.findall(r"(?m)^(\w+):(.*(?:\n[ \t-].*)*)", found[1] or "")
    return {key.lower(): _unquoted(" ".join(value.split())) for key, value in pairs}, text[found.end() :]


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] != value[-1] or value[0] not in "\"'":
        return value
    return re.sub(r'\\(["\\])', r"\1", value[1:-1]) if value[0] == '"' else value[1:-1].replace("''", "'")


def decode(content: bytes) -> str | None:
    """None if it is not text."""
    return None if b"\0" in content else content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def title_of(text: str) -> str | None:
    """From the front matter, or else from a heading that opens the note."""
    front, body = split_front_matter(text)
    opening = re.match(r"\s*# +(\S.*)", body)
    return front.get("title") or (opening[1].strip() if opening else None)


def cut(name: str, text: str) -> Iterator[Piece]:
    """At least one piece, so that an empty note is still found by its name."""
    front, body = split_front_matter(text)
    title = (title_of(text) or name)[:_LONGEST_LABEL]
    labels = [title, name, *(front.get(key, "")[:_LONGEST_LABEL] for key in ("aliases", "tags"))]
    trail: dict[int, str] = {}
    sections = list(_sections(body))
    for (level, heading, content), following in zip(sections, [*sections[1:], (0, "", "")], strict=True):
        trail = {depth: outer for depth, outer in trail.items() if depth < level}
        above = " ".join(dict.fromkeys([*labels, *trail.values()]))
        trail[level] = heading
        if content.strip() or following[0] <= level:
            for part in _parts(content.strip()):
                yield Piece(above, heading or title, part)


def _sections(body: str) -> Iterator[tuple[int, str, str]]:
    """Level, heading and content; what comes before any heading has level 0."""
    level, heading, start, fence = 0, "", 0, ""
    for mark in re.finditer(_LANDMARK, body):
        if fence:
            if (mark["fence"] or "").startswith(fence) and not mark["info"].strip():
                fence = ""
        elif mark["fence"]:
            fence = mark["fence"]
        elif found := _heading_at(body, mark, start):
            yield level, heading[:_LONGEST_LABEL], body[start : found[0]]
            (_, level, heading), start = found, mark.end()
    yield level, heading[:_LONGEST_LABEL], body[start:]


def _heading_at(body: str, mark: re.Match[str], earliest: int) -> tuple[int, int, str] | None:
    """Where it starts, its level and its text. A rule makes a heading only of a line that stands alone."""
    if mark["marks"]:
        return mark.start(), len(mark["marks"]), re.sub(r" #+$", "", mark["name"].strip()).rstrip()
    begin = body.rfind("\n", 0, max(0, mark.start() - 1)) + 1
    line = body[begin : mark.start()].strip()
    if begin < earliest or not line[:1].isalnum() or body[max(earliest, begin - 2) : begin].strip():
        return None
    return begin, 1 if "=" in mark["rule"] else 2, line


def _parts(content: str) -> Iterator[str]:
    start = 0
    while len(content) - start > LONGEST:
        breaks = (
            content.rfind(gap, start + LONGEST // 3, start + LONGEST) + 1
            for gap in ("\n\n", "\n", ". ", "。", " ")
        )
        end = next(filter(None, breaks), start + LONGEST)
        if part := content[start:end].strip():
            yield part
        start = end
    yield content[start:].strip()
