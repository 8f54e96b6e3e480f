"""Sends an `Ask`, gives a `Reply`: parse, resolve, guard, transfer. No host can make it raise."""

import errno
import re
import socket
import ssl
import time

import certifi

from cardprobe.config import Config
from cardprobe.net.failures import Failed
from cardprobe.net.guard import is_loopback_name, is_public
from cardprobe.net.multis import Multis
from cardprobe.net.resolver import Resolver
from cardprobe.net.transfer import Route, Transfer
from cardprobe.net.visit import Visit
from cardprobe.urls import BadUrl, Target, parse_url
from cardprobe.wire import Ask, Failure, Reply

_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")
# With socks4 and socks5, libcurl would ask the system's resolver itself, past the guard.
_PROXIES_THAT_RESOLVE = ("http:", "https:", "socks4a:", "socks5h:")


class Client:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._trust_store = str(
            config.ca_file or ssl.get_default_verify_paths().cafile or certifi.where()
        )
        self._multis = Multis()
        self.resolver = Resolver(config)

    async def fetch(self, ask: Ask) -> Reply:
        try:
            route = await self.route(ask)
        except Failed as failed:
            return Reply(failure=failed.failure, detail=str(failed), at=time.time())
        return await self.send(ask, route)

    async def send(self, ask: Ask, route: Route) -> Reply:
        transfer = Transfer(ask, route, self._config, self._trust_store)
        multi = self._multis.borrow()
        try:
            return await transfer.run(multi)
        finally:
            await self._multis.give_back(multi)

    async def close(self) -> None:
        self.resolver.forget()
        await self._multis.close()

    async def route(self, ask: Ask, visit: Visit | None = None) -> Route:
        """Raises Failed. A visit resolves each host once."""
        _check_headers(ask)
        try:
            target = parse_url(ask.url)
        except BadUrl as error:
            raise Failed(Failure.BAD_URL, str(error)) from None
        guarded = not (self._config.allow_private or ask.from_setting)
        resolved = visit.resolved if visit else {}
        if target.host not in resolved:
            resolved[target.host] = await self._addresses(target)
        addresses = resolved[target.host]
        reusing = visit if visit and visit.reuses_connections else None
        if guarded and addresses:
            public = [address for address in addresses if is_public(address)]
            if not public:
                raise Failed(Failure.PRIVATE_ADDRESS, f"{addresses[0]} is not public")
            addresses = public
        if self._config.proxy or self._config.connect_to:
            # The socket goes to the operator's own address, so the check above is the only one.
            return Route(target, addresses, False, reusing)
        # Trying an address with no route would make a dead host look like a fault of ours.
        reachable = [address for address in addresses if ":" not in address or _has_route(address)]
        if not reachable:
            cures = "use another machine or a proxy, or put it on the opt-out list"
            raise Failed(Failure.NO_IPV6, f"it has only IPv6, and this machine has none: {cures}")
        return Route(target, reachable, guarded, reusing)

    async def _addresses(self, target: Target) -> list[str]:
        if target.is_address:
            return [target.host]
        if is_loopback_name(target.host):
            return ["127.0.0.1", "::1"]
        if self._config.connect_to:
            return []
        try:
            return await self.resolver.addresses(target.host)
        except Failed:
            # Behind a proxy, outside names may resolve only there.
            if (self._config.proxy or "").lower().startswith(_PROXIES_THAT_RESOLVE):
                return []
            raise


def _check_headers(ask: Ask) -> None:
    """Some values, such as a protocol version, are the host's own words sent back."""
    for name, value in ask.headers.items():
        if not _HEADER_VALUE.fullmatch(value):
            raise Failed(Failure.BAD_HTTP, f"the value for {name} cannot be sent in a header")


def _has_route(ipv6_address: str) -> bool:
    """Connecting a UDP socket asks the routing table and sends nothing."""
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.connect((ipv6_address, 443))
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE):
            raise Failed(Failure.LOCAL_FAULT, f"no socket: {error.strerror}") from None
        return False
    return True
