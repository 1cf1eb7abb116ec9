"""Where this copy of px0 came from, and the releases that are there. No other place is ever asked."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple, Protocol

from packaging.version import InvalidVersion, Version

from px0 import __version__
from px0.config import Config
from px0.errors import Px0Error
from px0.nightly import receipts
from px0.process import capture

DISTRIBUTION = "px0d"
NO_ORIGIN = "this copy's installer recorded no git URL or index, and `update.index_url` is not set"


class Release(NamedTuple):
    version: Version
    url: str
    """As an installer takes it."""
    sha256: str | None = None


class Origin(Protocol):
    @property
    def url(self) -> str: ...

    def releases(self) -> Iterable[Release]: ...

    def fetch(self, release: Release, folder: str) -> str:
        """The URL that an installer is to be given; it may lead into the folder."""


def without_login(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


class GitOrigin(NamedTuple):
    url: str
    subdirectory: str | None = None

    def releases(self) -> Iterator[Release]:
        env = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
        # An installer keeps a login that was given as ${VARIABLE} in that form.
        url = os.path.expandvars(self.url)
        answer = capture(["git", "ls-remote", "--tags", "--refs", "--", url], timeout=45, env=env, cwd="/")
        if answer.failure:
            cause = answer.stderr.strip().partition("\n")[0] or answer.failure
            raise Px0Error(without_login(f"cannot list the tags of {self.url}: {cause}"))
        fragment = f"#subdirectory={self.subdirectory}" if self.subdirectory else ""
        # The pip that comes with Python 3.11 refuses a URL with no host.
        place = re.sub("^file:///", "file://localhost/", self.url)
        for line in answer.stdout.decode(errors="replace").splitlines():
            tag = line.partition("\trefs/tags/")[2]
            with suppress(InvalidVersion):
                yield Release(Version(tag), f"git+{place}@{tag}{fragment}")

    def fetch(self, release: Release, folder: str) -> str:
        return release.url


def origin_of(config: Config) -> Origin | None:
    """None for a folder, a wheel or an editable install, and for an index that nobody recorded."""
    from px0.nightly.package_index import IndexOrigin

    if config.update.index_url:
        return IndexOrigin(config.update.index_url)
    with suppress(metadata.PackageNotFoundError):
        source = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
        if source.get("vcs_info", {}).get("vcs") == "git":
            return GitOrigin(source["url"].removeprefix("git+"), source.get("subdirectory"))
    url = receipts.index_of(DISTRIBUTION, Path(sys.prefix))
    return IndexOrigin(url) if url else None


def newer_release(origin: Origin, current: str = __version__) -> Release | None:
    """The newest; a pre-release only for a copy that is one itself."""
    have = Version(current)
    newer = [
        r
        for r in origin.releases()
        if r.version > have and (have.is_prerelease or not r.version.is_prerelease)
    ]
    return max(newer, key=lambda release: (release.version, release.url.endswith(".whl")), default=None)
