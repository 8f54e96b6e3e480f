"""Sends an `Ask` and gives a `Reply`: parse, resolve, guard, transfer. It never raises for a host."""

import socket
import ssl
import time

import certifi
import pycurl

from cardprobe.config import Config
from cardprobe.net.failures import Failed
from cardprobe.net.guard import is_loopback_name, is_public
from cardprobe.net.resolver import Resolver
from cardprobe.net.transfer import Route, Transfer
from cardprobe.urls import BadUrl, Target, parse_url
from cardprobe.wire import Ask, Failure, Reply


class Client:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._trust_store = str(
            config.ca_file or ssl.get_default_verify_paths().cafile or certifi.where()
        )
        self._multi = pycurl.AsyncCurlMulti()
        self.resolver = Resolver(config)

    async def fetch(self, ask: Ask) -> Reply:
        try:
            route = await self._route(ask)
        except Failed as failed:
            return Reply(failure=failed.failure, detail=str(failed), at=time.time())
        return await Transfer(ask, route, self._config, self._trust_store).run(self._multi)

    async def close(self) -> None:
        self.resolver.forget()
        await self._multi.aclose()

    async def _route(self, ask: Ask) -> Route:
        try:
            target = parse_url(ask.url)
        except BadUrl as error:
            raise Failed(Failure.BAD_URL, str(error)) from None
        guarded = not (self._config.allow_private or ask.from_setting)
        addresses = await self._addresses(target)
        if guarded and addresses:
            public = [address for address in addresses if is_public(address)]
            if not public:
                raise Failed(Failure.PRIVATE_ADDRESS, f"{addresses[0]} is not public")
            addresses = public
        if self._config.proxy or self._config.connect_to:
            # The socket goes to the operator's own address, so the check above is the only one.
            return Route(target, addresses, guarded=False)
        if all(":" in address for address in addresses) and not _has_route(addresses[0]):
            raise Failed(Failure.LOCAL_FAULT, "the host has only IPv6, and this machine has none")
        return Route(target, addresses, guarded)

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
            if self._config.proxy:  # behind a proxy, outside names may resolve only there
                return []
            raise


def _has_route(ipv6_address: str) -> bool:
    """Connecting a UDP socket asks the routing table and sends nothing."""
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.connect((ipv6_address, 443))
    except OSError:
        return False
    return True
