"""The tools http.get and feed.read."""

import html
import io
import re
import time
from collections import Counter
from typing import Any
from urllib.parse import urljoin

import httpx

from px0.errors import Px0Error
from px0.tools import results
from px0.tools.fetching import fetch
from px0.tools.headers import expanded
from px0.tools.model import WebArgs
from px0.tools.protocol import Visit


def get(args: WebArgs, visit: Visit) -> Any:
    def read(response: httpx.Response, body: bytes) -> Any:
        return results.parse(
            body.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
        )

    return fetch(args.url, expanded(args.headers), visit, read).content


def feed(args: WebArgs, visit: Visit) -> Any:
    return fetch(args.url, expanded(args.headers), visit, _entries).content


def _entries(response: httpx.Response, body: bytes) -> list[dict[str, Any]]:
    import feedparser

    # A stream, as feedparser takes bare bytes for the name of a file. It is given no base URL, against
    # which it would resolve ids too, and make them all new when the feed moves.
    parsed = feedparser.parse(
        io.BytesIO(body), response_headers={"content-type": response.headers.get("content-type", "")}
    )
    is_broken = parsed.get("bozo") and not isinstance(
        parsed.bozo_exception, feedparser.ThingsNobodyCaresAboutButMe
    )
    if not parsed.entries and (is_broken or not parsed.get("version")):
        raise Px0Error(f"{response.url.host} did not answer with an RSS or Atom feed; check the URL")
    # Many feeds are not well-formed and still whole. The last entry of one that is cut short would look new.
    if is_broken and not re.search(rb"</(\w+:)?(rss|feed|RDF)\s*>", body):
        raise Px0Error(f"the feed of {response.url.host} is cut short")
    links = Counter(map(_link_of, parsed.entries))
    return [_entry(entry, response.url, links) for entry in parsed.entries]


def _link_of(entry: Any) -> str:
    return entry.get("link") or next((file.get("href", "") for file in entry.get("enclosures", ())), "")


def _made_up_id(entry: Any, links: Counter[str]) -> str:
    """A title may be corrected, so it counts only where it must: changelogs give every entry the same link."""
    link, date = _link_of(entry), entry.get("published", "")
    name = "" if link and date and links[link] == 1 else entry.get("title") or entry.get("summary", "")
    return " ".join(filter(None, (link, date, name)))


def _entry(entry: Any, base: httpx.URL, links: Counter[str]) -> dict[str, Any]:
    published = entry.get("published_parsed") or entry.get("updated_parsed")
    link, title = _link_of(entry), entry.get("title", "")
    return {
        "id": entry.get("id") or _made_up_id(entry, links),
        "title": html.unescape(title) if title and "html" in entry.title_detail.type else title,
        "link": link and urljoin(str(base.copy_with(userinfo=b"")), link),
        "summary": entry.get("summary", ""),
        "author": entry.get("author", ""),
        "published": time.strftime("%Y-%m-%dT%H:%M:%S+00:00", published) if published else None,
    }
