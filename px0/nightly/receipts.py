"""The index that an installer says it took a program from.

`uv tool` and pipx keep a receipt in the environment. Plain pip keeps none, and its settings are no evidence:
they may name a mirror of the public index, where px0's names belong to others.
"""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path


def index_of(distribution: str, environment: Path) -> str | None:
    """Only if it was asked for by name, and one index alone was named as the place to look."""
    for places_in in (_by_uv, _by_pipx):
        with suppress(OSError, ValueError, LookupError, TypeError):
            places = places_in(distribution, environment)
            if len(places) == 1 and places[0].startswith(("https://", "http://")):
                return places[0]
    return None


def _by_uv(distribution: str, environment: Path) -> list[str]:
    tool = tomllib.loads((environment / "uv-receipt.toml").read_text())["tool"]
    wanted, options = tool["requirements"][0], tool["options"]
    is_by_name = wanted["name"] == distribution and wanted.keys() <= {"name", "extras", "specifier"}
    if not is_by_name or options.get("find-links"):
        return []
    named = [index["url"] for index in options.get("index", ())]
    return [*named, *filter(None, [options.get("index-url")]), *options.get("extra-index-url", ())]


def _by_pipx(distribution: str, environment: Path) -> list[str]:
    package = json.loads((environment / "pipx_metadata.json").read_bytes())["main_package"]
    arguments = " ".join(package["pip_args"])
    is_by_name = re.fullmatch(rf"{distribution}([\[<>=!~][^@/]*)?", package["package_or_url"])
    if not is_by_name or re.search(r"(^| )(-f|--find-links|--extra-index-url)", arguments):
        return []
    return re.findall(r"(?:^| )(?:-i|--index-url)[ =](\S+)", arguments)
