"""Names to addresses with aiodns: no thread pool to queue behind, and outside the HTTP deadline."""

import asyncio
import time
from collections.abc import Awaitable
from socket import SOCK_STREAM
from typing import TypeVar

import aiodns
import pycares
from aiodns.error import ARES_ECONNREFUSED, ARES_EDESTRUCTION, ARES_EFILE, ARES_ENOMEM, DNSError

from cardprobe.config import Config
from cardprobe.net.failures import Failed
from cardprobe.wire import Failure

T = TypeVar("T")

_OUR_FAULTS = (ARES_ECONNREFUSED, ARES_EDESTRUCTION, ARES_EFILE, ARES_ENOMEM)
_TRIES = 4
_NO_SORT = 1 << 7  # ARES_AI_NOSORT: libcurl races the addresses itself
# c-ares keeps answers, "no such name" too, for up to an hour and without bound. A second ask
# must be a fresh one, and memory must stay flat, so a channel is used only briefly.
_CHANNEL_SECONDS = 20


class Resolver:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._channel: aiodns.DNSResolver | None = None
        self._stale_at = 0.0

    def forget(self) -> None:
        """Start again with an empty cache. Lookups under way keep the old channel alive."""
        self._channel = None

    async def addresses(self, host: str) -> list[str]:
        channel = self._current_channel()
        found = await self._answer(channel.getaddrinfo(host, type=SOCK_STREAM, flags=_NO_SORT))
        if not (found and found.nodes):
            raise Failed(Failure.DNS, "DNS: no such name, or it has no address")
        return list(dict.fromkeys(node.addr[0].decode() for node in found.nodes))

    async def texts(self, name: str) -> list[bytes]:
        channel = self._current_channel()
        found = await self._answer(channel.query_dns(name, "TXT"))
        records = [record.data for record in found.answer] if found else []
        return [record.data for record in records if isinstance(record, pycares.TXTRecordData)]

    async def _answer(self, query: Awaitable[T]) -> T | None:
        """None if DNS says that there is no such record."""
        try:
            async with asyncio.timeout(self._config.dns_timeout):
                return await query
        except TimeoutError:
            raise Failed(Failure.DNS, "no answer from DNS in time") from None
        except DNSError as error:
            if error.args[0] in (aiodns.error.ARES_ENOTFOUND, aiodns.error.ARES_ENODATA):
                return None
            failure = Failure.LOCAL_FAULT if error.args[0] in _OUR_FAULTS else Failure.DNS
            raise Failed(failure, f"DNS: {error.args[1]}") from None

    def _current_channel(self) -> aiodns.DNSResolver:
        if self._channel is None or time.monotonic() > self._stale_at:
            try:
                self._channel = aiodns.DNSResolver(
                    self._config.dns_servers,
                    flags=pycares.ARES_FLAG_NOSEARCH | pycares.ARES_FLAG_EDNS,
                    timeout=self._config.dns_timeout / _TRIES,
                    tries=_TRIES,
                )
            except pycares.AresError as error:
                raise Failed(Failure.LOCAL_FAULT, f"DNS: {error}") from None
            self._stale_at = time.monotonic() + _CHANNEL_SECONDS
        return self._channel
