"""Which URLs px0 sends to."""

import ipaddress
from urllib.parse import urlsplit

from px0.config import Config


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".") == "localhost"


def objection(url: str, config: Config) -> str | None:
    """Why nothing may be sent there. It never quotes the URL, which may be a secret."""
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        return "has a malformed host or port"
    if parts.scheme not in ("http", "https") or not host:
        return "must start with https:// and a host"
    if parts.scheme == "http" and not (is_loopback(host) or config.webhooks.allow_http):
        return f"is plain http:// to {host}, which others can read; use https://, or set webhooks.allow_http"
    return None
