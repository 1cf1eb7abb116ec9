"""Which token, if any, a GitHub server may be sent."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress

import httpx

from px0.actions.addresses import is_loopback
from px0.actions.http import origin
from px0.errors import Px0Error, RefusedError
from px0.process import capture

_PUBLIC_API = "https://api.github.com"
_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")


def usual_api(env: Mapping[str, str] = os.environ) -> str:
    return env.get("GITHUB_API_URL") or _PUBLIC_API


def token_for(api: httpx.URL, env: Mapping[str, str], declared: Collection[str]) -> str | None:
    """An inherited token is for the usual API, or a proxy on this machine; a workflow's own is for its server."""
    if api.scheme != "https" and not is_loopback(api.host):
        raise RefusedError("a GitHub base URL must start with https://, unless it is on this machine")
    is_usual = origin(api) == origin(httpx.URL(usual_api(env))) or is_loopback(api.host)
    own = [name for name in _VARIABLES if name in declared]
    for name in [*own, *(_VARIABLES if is_usual else ())]:
        if env.get(name):
            return env[name].strip()
    # gh would hand over a token from its environment for whatever host it is asked about.
    bare = {name: value for name, value in env.items() if not name.endswith("_TOKEN")}
    host = api.netloc.decode()
    site = host.removeprefix("api.") if host == "api.github.com" or host.endswith(".ghe.com") else host
    with suppress(Px0Error):
        answer = capture(["gh", "auth", "token", f"--hostname={site}"], timeout=10, env=bare)
        return None if answer.failure else answer.stdout.decode(errors="replace").strip() or None
    return None
