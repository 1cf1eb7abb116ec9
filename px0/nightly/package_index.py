"""The releases on a package index."""

import hashlib
import json
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import httpx
from packaging.specifiers import SpecifierSet
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from px0.actions import http
from px0.actions.addresses import is_loopback
from px0.errors import Px0Error, RefusedError
from px0.nightly.releases import DISTRIBUTION, Release, without_login

_SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"


class _NotServedError(Px0Error):
    """The index can be reached, but does not serve this URL."""


class IndexOrigin:
    """Its URL is the site's root, or that of either API. It need offer only one of them."""

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")

    def releases(self) -> list[Release]:
        root = re.sub(r"(?<!/)/(pypi|\+?simple)$", "", self.url)
        by_json, as_given = (_by_json_api, f"{root}/pypi"), (_by_simple_api, self.url)
        is_simple = self.url != root and self.url.endswith("simple")
        ways = [as_given, by_json] if is_simple else [by_json, (_by_simple_api, f"{root}/simple"), as_given]
        refusals = []
        for ask, url in ways:
            try:
                if found := list(ask(url)):
                    return found
            except _NotServedError as error:
                refusals.append(str(error))
            except (ValueError, KeyError, TypeError, AttributeError):
                continue
        cause = f" ({refusals[0]})" if refusals else ""
        raise Px0Error(
            without_login(f"{self.url} lists no usable release of px0{cause}; check `update.index_url`")
        )

    def fetch(self, release: Release, folder: str) -> str:
        """Downloaded here, as an installer given the index could also look the name up on a public one."""
        if not release.url:
            raise Px0Error(without_login(f"{self.url} names version {release.version}, but no file of it"))
        url = httpx.URL(release.url)
        for place in (self.url, release.url):
            _refuse_plain_http(place)
        _, content = _get(release.url, lambda onward, _: _refuse_plain_http(onward.url))
        if release.sha256 and hashlib.sha256(content).hexdigest() != release.sha256.lower():
            raise RefusedError(
                f"{_file_name(url)} does not match the index's checksum; nothing was installed"
            )
        path = Path(folder, _file_name(url))
        path.write_bytes(content)
        return path.as_uri()


def _by_json_api(url: str) -> Iterator[Release]:
    page, content = _get(f"{url}/{DISTRIBUTION}/json", _refuse_redirect)
    project = json.loads(content)
    listed = [*project.get("releases", {}).values(), project.get("urls", [])]
    files = [file for files in listed for file in files if "url" in file]
    if not files:
        yield Release(Version(project["info"]["version"]), "")
    for file in files:
        yield from _usable(page, file, file.get("digests", {}), file.get("requires_python"))


def _by_simple_api(url: str) -> Iterator[Release]:
    page, content = _get(f"{url}/{DISTRIBUTION}/", _refuse_redirect, f"{_SIMPLE_JSON}, text/html;q=0.1")
    is_json = "json" in page.headers.get("content-type", "")
    for file in json.loads(content)["files"] if is_json else _links(content.decode(errors="replace")):
        yield from _usable(page, file, file.get("hashes", {}), file.get("requires-python"))


def _refuse_plain_http(url: str) -> None:
    place = httpx.URL(url)
    if place.scheme != "https" and not is_loopback(place.host):
        raise RefusedError("px0 installs no code over plain http://; set `update.index_url` to https://")


def _refuse_redirect(onward: http.Request, _is_elsewhere: bool) -> None:
    """Private indexes send names that they lack to the public one."""
    raise _NotServedError(without_login(f"it redirects to {onward.url}, which px0 does not follow"))


def _get(url: str, vet: http.Vet, accept: str = "*/*") -> tuple[httpx.Response, bytes]:
    answer, content = http.send(http.Request("GET", url, {"Accept": accept}), 30, vet)
    if not answer.is_success:
        raise _NotServedError(without_login(f"{url} answers {answer.status_code}"))
    return answer, content


def _file_name(url: httpx.URL) -> str:
    return url.path.rpartition("/")[2]


def _links(page: str) -> Iterator[dict[str, Any]]:
    """The files of a simple index's HTML, as its JSON has them."""
    anchors: list[dict[str, str | None]] = []

    class Anchors(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            anchors.extend([dict(attrs)] if tag == "a" else [])

    Anchors().feed(page)
    for anchor in anchors:
        url, _, fragment = (anchor.get("href") or "").partition("#")
        yield {
            "url": url,
            "hashes": dict(parse_qsl(fragment)),
            "requires-python": anchor.get("data-requires-python"),
            "yanked": "data-yanked" in anchor,
        }


def _usable(
    page: httpx.Response, file: dict[str, Any], hashes: dict[str, str], python: str | None
) -> Iterator[Release]:
    """The file's release, unless it is yanked, for another Python, or no package of ours."""
    with suppress(ValueError):
        url = page.url.join(file["url"]).copy_with(fragment=None)
        if url.netloc == page.url.netloc and url.scheme == page.url.scheme:
            url = url.copy_with(userinfo=page.url.userinfo)
        name = _file_name(url)
        project, version = (parse_wheel_filename if name.endswith(".whl") else parse_sdist_filename)(name)[:2]
        fits = SpecifierSet(python or "").contains(platform.python_version(), prereleases=True)
        if project == DISTRIBUTION and fits and not file.get("yanked"):
            yield Release(version, str(url), hashes.get("sha256"))
