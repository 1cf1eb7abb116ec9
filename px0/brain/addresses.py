"""What a URL stands for, and the form of it that is safe to show."""

import re
from enum import StrEnum
from hashlib import sha256
from urllib.parse import parse_qs, urlsplit

from px0.errors import UsageError
from px0.masking import Masker, is_secret_name


class Kind(StrEnum):
    PLAYLIST = "playlist"
    VIDEO = "video"
    PAGE = "page"


def is_url(source: str) -> bool:
    """Raises UsageError for a URL that px0 does not fetch."""
    if not re.match(r"[A-Za-z][\w+.-]*://", source):
        return False
    if not re.fullmatch(r"(?i)https?://([^/?#\[\]]+|\[[0-9a-f:.]+\](:\d+)?)([/?#].*)?", source):
        raise UsageError(
            "cannot add this URL: it must be http:// or https://, and a host; give a file by its path"
        )
    return True


def _is_youtube(url: str) -> bool:
    return bool(
        re.fullmatch(r"((www|m|music)\.)?youtube(-nocookie)?\.com|youtu\.be", urlsplit(url).hostname or "")
    )


def _youtube_video(url: str) -> str | None:
    if not _is_youtube(url):
        return None
    parts = urlsplit(url)
    prefix = "" if parts.hostname == "youtu.be" else "/(?:shorts|live|embed|v)"
    in_path = re.fullmatch(rf"{prefix}/(?!videoseries)([\w-]{{11}})/?", parts.path)
    return in_path[1] if in_path else parse_qs(parts.query).get("v", [""])[0] or None


def kind_of(url: str) -> Kind:
    """As far as the address tells: a page may still turn out to be a feed or a player."""
    if _youtube_video(url):
        return Kind.VIDEO
    return Kind.PLAYLIST if _is_youtube(url) else Kind.PAGE


def canonical(url: str, kind: Kind = Kind.VIDEO) -> str:
    """One spelling for the many addresses of a video or a playlist."""
    playlist = parse_qs(urlsplit(url).query).get("list") if _is_youtube(url) else None
    video = _youtube_video(url)
    if playlist and (kind is Kind.PLAYLIST or not video):
        return f"https://www.youtube.com/playlist?list={playlist[0]}"
    return f"https://www.youtube.com/watch?v={video}" if video else url.partition("#")[0]


def key_of(source: str) -> str:
    """Stands for a source in notes and in the queue, without giving away a secret in it."""
    return sha256(source.encode(errors="surrogateescape")).hexdigest()[:12]


def masked(text: str, url: str) -> str:
    """`text` without the password and tokens of `url`."""
    values = [value for name, value in re.findall(r"[?&]([^=&#]+)=([^&#]*)", url) if is_secret_name(name)]
    return re.sub(r"(?<=://)[^/\s]*@", "", Masker(values).text(text))
