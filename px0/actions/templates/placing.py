"""Putting a template's pieces together so that each value stays a value, wherever it lands."""

import html
import json
import os
import re
from pathlib import Path
from typing import Any
from zlib import crc32

from px0.actions.templates.rendering import Origin, Piece, as_json, percent_encoded

_LONGEST_NAME = 255
"""Bytes."""
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def in_text(pieces: list[Piece]) -> str:
    return "".join([*pieces, ""])


def on_one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text).strip()


def as_data(pieces: list[Piece]) -> Any:
    """A template that is one value and nothing else keeps that value's type."""
    return json.loads(as_json(pieces[0].data)) if len(pieces) == 1 else in_text(pieces)


def in_json(pieces: list[Piece]) -> str:
    """Between quotes a value is escaped; elsewhere it is a JSON value of its own."""
    parts: list[str] = []
    is_quoted = False
    for piece in pieces:
        if piece.is_vouched_for:
            parts.append(piece)
            is_quoted ^= re.sub(r"\\.", "", piece).count('"') % 2 == 1
        elif is_quoted:
            parts.append(as_json(piece)[1:-1])
        else:
            parts.append(piece if piece.origin is Origin.TOJSON else as_json(piece.data))
    return "".join(parts)


def in_markup(pieces: list[Piece]) -> str:
    return "".join(piece if piece.is_vouched_for else html.escape(piece) for piece in pieces)


def in_form(pieces: list[Piece]) -> str:
    return "".join(map(_encoded, pieces))


def _encoded(piece: Piece, keep: str = "") -> str:
    return piece if piece.is_vouched_for or piece.origin is Origin.URLENCODE else percent_encoded(piece, keep)


def in_url(pieces: list[Piece]) -> str:
    """A value at the very start is the address itself, as in `{{ env.HOOK_URL }}`."""
    url = ""
    for piece in pieces:
        if not url:
            url = piece.strip() if piece.origin is not Origin.WRITTEN else piece.lstrip()
        elif piece in (".", "..") and not piece.is_vouched_for:
            url += piece.replace(".", "%2E")
        else:
            url += _encoded(piece, keep=":" if re.fullmatch(r"\w+://[^/?#]*", url) else "")
    return url.strip()


def in_path(pieces: list[Piece], folder: Path) -> Path:
    """Only what the author wrote can lead out of `folder`, or name a hidden file."""
    names, has_value = [""], [False]
    for piece in pieces:
        is_value = piece.origin is not Origin.WRITTEN
        for index, part in enumerate(piece.split("/") if piece.is_vouched_for else [piece.replace("/", "_")]):
            if index:
                names.append("")
                has_value.append(False)
            if is_value:
                part = _CONTROLS.sub("_", part).encode(errors="replace").decode()
                part = part if names[-1].strip("~") else re.sub(r"^[.~]", "_", part)
                has_value[-1] = True
            names[-1] += part
    path = "/".join(
        _fit_for_a_name(name) if filled else name for name, filled in zip(names, has_value, strict=True)
    )
    return folder / (path if has_value[0] else os.path.expanduser(path))


def _fit_for_a_name(name: str) -> str:
    """A name that the disk refuses would fail the run after its action, again at each poll."""
    if len(name.encode()) <= _LONGEST_NAME:
        return "_" if name in ("", ".", "..") else name
    extension = re.search(r"(\.\w{1,10})?$", name)
    end = f"-{crc32(name.encode()):08x}{extension[0] if extension else ''}"
    return name.encode()[: _LONGEST_NAME - len(end.encode())].decode(errors="ignore") + end
