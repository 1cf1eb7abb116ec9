"""Where a store is served: the listening socket, and the note that lets other commands find it."""

import ipaddress
import os
import secrets
import socket
from dataclasses import dataclass, field

from px0.errors import RefusedError
from px0.locks import is_held, try_lock
from px0.store import Store

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


@dataclass
class Site:
    store: Store
    host: str
    listener: socket.socket
    with_daemon: bool = False
    """Whether it ends when the daemon does."""
    page_key: str = field(default_factory=lambda: secrets.token_hex(32))
    """What the page gets in place of the token. It dies with this process, since whoever takes the port
    next can read what the browser keeps for it."""

    @property
    def _address(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        return ipaddress.ip_address(self.listener.getsockname()[0])

    @property
    def url(self) -> str:
        # Never "localhost": a browser may try ::1 for it first, where someone else can listen.
        address = self._address
        host = ("127.0.0.1" if address.version == 4 else "::1") if address.is_unspecified else str(address)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.listener.getsockname()[1]}"

    @property
    def warning(self) -> str | None:
        if self._address.is_loopback:
            return None
        return f"{self.host} is reachable from other machines, and the token travels to it unencrypted"

    def answers_to(self, name: str) -> bool:
        """Any other name could be a web page's own, made to resolve to this machine."""
        if name in (*_LOOPBACK_NAMES, self.host.lower(), str(self._address)):
            return True
        if not self._address.is_unspecified:
            return False
        try:
            return bool(ipaddress.ip_address(name))
        except ValueError:
            return name == socket.gethostname().lower()

    def announce(self) -> None:
        """For the life of this process, unless another serves the store already."""
        if (lock := try_lock(self.store.locks / "web")) is not None:
            os.pwrite(lock, self.url.encode().ljust(128), 0)


def listen(store: Store, host: str, port: int, *, with_daemon: bool = False) -> Site:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise RefusedError(
            f"cannot listen on {host}:{port}: {cause}; choose another port with --port, or set web.bind"
        ) from None
    # Without it, each answer after a connection's first waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    site = Site(store, host, listener, with_daemon)
    site.announce()
    return site


def find(store: Store) -> str | None:
    """The URL at which the store is being served."""
    path = store.locks / "web"
    return path.read_text().strip() or None if is_held(path) else None
