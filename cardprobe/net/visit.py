"""One conversation's hold on the network: its turn with a host, and its open connections."""

from collections.abc import Sequence

import pycurl


class Visit:
    def __init__(self, *, reuses_connections: bool = True) -> None:
        self.reuses_connections = reuses_connections
        """libcurl sends a request again if a reused connection dies, which the rule forbids."""
        self.host: str | None = None
        """The host whose turn it holds. There is never more than one, so no two can deadlock."""
        self.addresses: Sequence[str] = ()
        self.contacted = False
        self.requests = 0
        """Sent so far, with those for robots.txt and those sent again."""
        self.resolved: dict[str, list[str]] = {}
        self._connections: pycurl.CurlShare | None = None

    @property
    def connections(self) -> pycurl.CurlShare:
        if self._connections is None:
            self._connections = private_cache(pycurl.LOCK_DATA_DNS, pycurl.LOCK_DATA_CONNECT)
        return self._connections

    def hang_up(self) -> None:
        if self._connections is not None:
            self._connections.close()
            self._connections = None


def private_cache(*kinds: int) -> pycurl.CurlShare:
    """It dies with its owner. libcurl's common caches would grow with every host."""
    cache = pycurl.CurlShare()
    for kind in kinds:
        cache.setopt(pycurl.SH_SHARE, kind)
    return cache
