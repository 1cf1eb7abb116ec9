"""Subtitles, in WebVTT or SubRip, as paragraphs to read."""

import html
import re
from collections.abc import Iterator, Sequence

_TIME = r"(?:\d+:)?\d+:\d+[.,]\d+"
_CUE = re.compile(rf"(?m)^[ \t]*({_TIME}) +--> +({_TIME}).*((?:\n(?!(?:\d+\n)?.*-->).+)*)")
_PARAGRAPH_SECONDS = 45
_GLIMPSE_SECONDS = 0.1


def transcript(subtitles: str, chapters: Sequence[tuple[float, str]] = ()) -> str:
    """Markdown: paragraphs that start with their time, under the chapters' titles."""
    blocks: list[list[str]] = []
    coming, opened = sorted(chapters), None
    for start, line in _lines(subtitles):
        while coming and coming[0][0] <= start:
            blocks.append(["##", *coming.pop(0)[1].split()])
            opened = None
        if opened is None or _ends_paragraph(start - opened, blocks[-1][-1]):
            blocks.append([f"[{_clock(start)}]"])
            opened = start
        blocks[-1].append(line)
    return "\n\n".join(map(" ".join, blocks))


def _ends_paragraph(length: float, last_line: str) -> bool:
    return length >= _PARAGRAPH_SECONDS * (1 if last_line.endswith((".", "?", "!", "。")) else 1.5)


def _lines(subtitles: str) -> Iterator[tuple[float, str]]:
    """Automatic captions roll: each cue starts with the end of the one before, which is dropped here."""
    before: list[str] = []
    for start, end, payload in _CUE.findall(subtitles.replace("\r\n", "\n")):
        plain = html.unescape(re.sub(r"</?[A-Za-z0-9][^<>\n]*>|\{\\[^{}\n]*\}", "", payload))
        lines = [" ".join(line.split()) for line in plain.splitlines() if line.strip()]
        said_again = lines == before and _seconds(end) - _seconds(start) > _GLIMPSE_SECONDS
        overlaps = (size for size in range(len(lines), 0, -1) if lines[:size] == before[-size:])
        for line in lines[0 if said_again else next(overlaps, 0) :]:
            yield _seconds(start), line
        before = lines


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * size for part, size in zip(parts, (1, 60, 3600), strict=False))


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
