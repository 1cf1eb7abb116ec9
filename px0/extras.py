"""The optional libraries, and how to add the missing ones to this very environment."""

import shlex
import shutil
import sys
from importlib.util import find_spec

from px0.errors import Px0Error

# By module, so that the check costs no import. A test holds the requirements to pyproject.toml.
EXTRAS = {
    "web": {"litestar": "litestar>=2.25,<3", "uvicorn": "uvicorn>=0.58"},
    "mcp": {"mcp": "mcp>=2.4,<3"},
    "tui": {"textual": "textual>=8.2"},
    "ingest": {"yt_dlp": "yt-dlp>=2026.12", "trafilatura": "trafilatura>=2.4", "pypdf": "pypdf>=7.4"},
}


def missing(extra: str) -> list[str]:
    """The requirements of an extra that are not installed."""
    return [requirement for module, requirement in EXTRAS[extra].items() if find_spec(module) is None]


def install_command(requirements: list[str]) -> str:
    """It names the libraries: px0's own names belong to others on the public index."""
    if find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", *requirements])
    if shutil.which("uv"):
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *requirements])
    python = shlex.quote(sys.executable)
    return f"{python} -m ensurepip && {python} -m pip install {shlex.join(requirements)}"


def require(extra: str) -> None:
    """Raises Px0Error, with the command that installs it, unless the extra is installed."""
    if requirements := missing(extra):
        raise Px0Error(
            f'this needs the "{extra}" extra, which is not installed; add it with:\n'
            f"  {install_command(requirements)}"
        )
