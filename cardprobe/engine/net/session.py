"""One conversation's share of the network: its turn with a host, and its open connections."""

from collections.abc import Sequence
from typing import Protocol

import pycurl

from cardprobe.core.http import HttpRequest, HttpResult
from cardprobe.engine.net.resolver import Lookup


class Stream(Protocol):
    """A reply that is kept open. `stream.HeldStream` says what each method does."""

    def make_room(self, request: HttpRequest) -> None: ...
    async def read(self, request: HttpRequest, sent: HttpResult) -> HttpResult: ...
    def close(self) -> None: ...


class HostSession:
    def __init__(self, *, reuses_connections: bool = True, notes_hosts: bool = False) -> None:
        self.notes_hosts = notes_hosts
        """Whether traces tell of IPv4 and the certificate. Reading that would slow a scan."""
        self.validity: dict[str, tuple[str | None, str | None]] = {}
        """The dates of each origin's certificate, which a reused connection does not show again."""
        self.reuses_connections = reuses_connections
        """Off for the sealed rule, since libcurl repeats a request if a reused connection dies."""
        self.host: str | None = None
        """The host whose turn it holds. There is never more than one, so no two can deadlock."""
        self.addresses: Sequence[str] = ()
        self.contacted = False
        self.may_use_http2 = True
        self.requests = 0
        """Requests sent so far, with those for robots.txt and those sent again."""
        self.resolved: dict[str, Lookup] = {}
        self.cleared: set[object] = set()
        """The pages that this conversation has been given, and that were not a portal's."""
        self.stream: Stream | None = None
        """It has a connection of its own, which `hang_up` leaves open."""
        self._connections: pycurl.CurlShare | None = None
        self._idle: tuple[object, pycurl.Curl] | None = None

    def keep_handle(self, settings: object, curl: pycurl.Curl) -> None:
        """Keeps a libcurl handle for the next request, since setting one up is slow."""
        self._idle = settings, curl

    def take_handle(self, settings: object) -> pycurl.Curl | None:
        """The kept handle, if it was set up in the same way."""
        idle, self._idle = self._idle, None
        if idle and idle[0] != settings:
            idle[1].close()
            return None
        return idle and idle[1]

    @property
    def connections(self) -> pycurl.CurlShare:
        if self._connections is None:
            self._connections = private_cache(pycurl.LOCK_DATA_DNS, pycurl.LOCK_DATA_CONNECT)
        return self._connections

    def hang_up(self) -> None:
        self.take_handle(None)
        if self._connections is not None:
            self._connections.close()
            self._connections = None

    def close_stream(self) -> None:
        if self.stream:
            self.stream.close()
            self.stream = None


def private_cache(*kinds: int) -> pycurl.CurlShare:
    """A cache for one owner. libcurl's common caches would grow with every host."""
    cache = pycurl.CurlShare()
    for kind in kinds:
        cache.setopt(pycurl.SH_SHARE, kind)
    return cache
