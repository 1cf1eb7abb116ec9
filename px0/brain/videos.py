"""A video's transcript, or a playlist's entries, by yt-dlp. Runs in the worker.

As a library yt-dlp reads no config file, and with no plugin folders it runs none of the user's plugins.
"""

import re
import tempfile
from pathlib import Path
from typing import Any

import yt_dlp
from yt_dlp.globals import plugin_dirs

from px0.brain import captions
from px0.brain.fetching import MOST_VIDEOS, Document, Link, Listing, check_size
from px0.errors import Px0Error

Info = dict[str, Any]
_FORMATS = ("vtt", "srt", "unknown_video")
"""The last is what yt-dlp calls a track whose URL has no extension."""
_OPTIONS = {
    "quiet": True,
    "noprogress": True,
    "color": "never",
    "cachedir": False,
    "skip_download": True,
    "check_formats": False,
    "ignore_no_formats_error": True,
    "extract_flat": "in_playlist",
    "noplaylist": True,
    "playlistend": MOST_VIDEOS + 1,
    "socket_timeout": 30,
    "retries": 0,
}


class _Downloader(yt_dlp.YoutubeDL):  # type: ignore[misc]
    """Every response is held to the size limit, and the warnings are kept."""

    def __init__(self, options: Info) -> None:
        self.warnings: list[str] = []
        super().__init__(options)

    def report_warning(self, message: str, *_: object, **__: object) -> None:
        self.warnings.append(message)

    def urlopen(self, request: object) -> Any:
        response = super().urlopen(request)
        unlimited, size = response.read, 0

        def read(amount: int | None = None) -> bytes:
            nonlocal size
            if amount is None or amount < 0:
                return b"".join(iter(lambda: read(1 << 20), b""))
            chunk: bytes = unlimited(amount)
            size += len(chunk)
            check_size(size)
            return chunk

        response.read = read
        return response


def read(url: str, item: int | None) -> Document | Listing:
    plugin_dirs.value = []
    with _Downloader(_OPTIONS | ({"playlist_items": str(item)} if item else {})) as downloader:
        try:
            info = downloader.extract_info(url, download=False)
            if item:
                info = info["entries"][0]
            return _listing(url, info) if "entries" in info else _transcript(downloader, info)
        except yt_dlp.utils.YoutubeDLError as error:
            reason = re.sub(r"^ERROR: +(\[\w+\] (\S+: )?)?| \(caused by .*", "", str(error), flags=re.DOTALL)
            raise Px0Error(reason) from None


def _listing(url: str, info: Info) -> Listing:
    links = [
        Link(entry["url"], entry.get("title"), _date(entry))
        if entry.get("_type", "video").startswith("url")
        else Link(url, entry.get("title"), item=number)
        for number, entry in enumerate(info["entries"], 1)
        if entry
    ]
    return Listing(info.get("title"), [link for link in links if re.match("https?://", link.url)])


def _transcript(downloader: _Downloader, info: Info) -> Document:
    track = choose_track(info)
    if track is None:
        # Why a video is private or removed comes only as a warning.
        raise Px0Error("it has no subtitles" if info.get("formats") else "; ".join(downloader.warnings[-3:]))
    subtitles = track.get("data")
    if subtitles is None:
        with tempfile.TemporaryDirectory(prefix="px0-") as folder:
            file = Path(folder, "subtitles")
            downloader.dl(str(file), {"http_headers": info.get("http_headers"), **track}, subtitle=True)
            subtitles = file.read_text("utf-8-sig", "replace")
    chapters = [(chapter["start_time"], chapter.get("title") or "") for chapter in info.get("chapters") or ()]
    if not (text := captions.transcript(subtitles, chapters)):
        raise Px0Error("its subtitles are empty or unreadable")
    return Document(info["title"], text, _date(info), info.get("uploader"))


def _date(info: Info) -> str | None:
    date: str | None = yt_dlp.utils.strftime_or_none(
        info.get("upload_date") or info.get("timestamp"), "%Y-%m-%d"
    )
    return date


def choose_track(info: Info) -> Info | None:
    """The video's own language before any other; then real before automatic; then English."""
    real, automatic = info.get("subtitles") or {}, info.get("automatic_captions") or {}
    # YouTube marks as "-orig" the automatic captions that are not a translation.
    spoken = info.get("language") or next((code for code in automatic if code.endswith("-orig")), "")

    def rank(choice: tuple[bool, str, Info]) -> tuple[int, ...]:
        is_automatic, code, track = choice
        language = code.partition("-")[0].lower()
        is_foreign = language != spoken.partition("-")[0].lower()
        return (
            is_foreign,
            is_automatic,
            not code.endswith("-orig"),
            language != "en",
            _FORMATS.index(track["ext"]),
        )

    choices = [
        (tracks is automatic, code or "und", track)
        for tracks in (real, automatic)
        for code, formats in tracks.items()
        for track in formats
        if track.get("ext") in _FORMATS
    ]
    return min(choices, key=rank)[2] if choices else None
