"""Asks a host's DNS and robots.txt whether we are welcome, before the first request and daily."""

import sqlite3
from contextlib import suppress
from functools import partial

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from cardprobe.middlewares.base import NetworkMiddleware
from cardprobe.net.failures import Failed
from cardprobe.net.guard import is_loopback_name
from cardprobe.net.handler import AskRequest, ReplyResponse, send
from cardprobe.net.lookups import SharedLookups
from cardprobe.net.visit import Visit
from cardprobe.politeness import optout, robots
from cardprobe.politeness.optout import Source
from cardprobe.politeness.robots import Robots, Ruling
from cardprobe.urls import Target, join_url
from cardprobe.wire import Ask, Failure

_DAY = 24 * 3600.0
_FAILURE_SECONDS = 60.0


class _Consent(NetworkMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.network.seeks_consent:
            raise NotConfigured


class DnsOptOut(_Consent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._records: SharedLookups[bool | Failed] = SharedLookups(self.network)

    async def process_request(self, request: AskRequest) -> ReplyResponse | None:
        target = request.target
        if target is None or not self._has_dns(target):
            return None
        # After an outage, a look-up that failed during it must not stand.
        key = f"{target.host} {self.network.uplink.outages}"
        found = await self._records.get(key, request.visit, partial(self._look_up, target.host))
        if isinstance(found, Failed):
            return request.refused(found.failure, str(found))
        if found:
            self.network.optouts.add(optout.host_key(target), Source.DNS)
            return request.refused(Failure.OPTED_OUT, "a DNS record opts this host out")
        return None

    def _has_dns(self, target: Target) -> bool:
        config = self.network.config
        named = not (target.is_address or is_loopback_name(target.host))
        return named and bool(config.dns_servers or not config.connect_to)

    async def _look_up(self, host: str) -> tuple[bool | Failed, float]:
        try:
            records = await self.network.client.resolver.texts(f"{optout.DNS_LABEL}.{host}")
        except Failed as failed:
            if failed.failure == Failure.LOCAL_FAULT and not self.network.config.proxy:
                return failed, 0.0
            return False, _FAILURE_SECONDS
        return optout.says_opt_out(records), _DAY


class RobotsTxt(_Consent):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._files: SharedLookups[Robots] = SharedLookups(self.network)

    async def process_request(self, request: AskRequest) -> ReplyResponse | None:
        target = request.target
        if target is None or request.is_for_robots:
            return None
        fetch = partial(self._fetch, target.origin, request.visit)
        file = await self._files.get(target.origin, request.visit, fetch)
        if file.failure:
            return request.refused(file.failure, file.detail)
        ruling = file.ruling(target.url)
        if ruling == Ruling.DISALLOWED_FOR_US:
            # An entry covers every query, so a rule about this query alone makes none.
            if file.ruling(target.url.partition("?")[0]) == ruling:
                self.network.optouts.add(optout.endpoint_key(target), Source.ROBOTS)
            return request.refused(Failure.OPTED_OUT, "robots.txt disallows it for cardprobe")
        if ruling == Ruling.DISALLOWED_FOR_ALL and self.network.one_off:
            self.network.disallowed_for_all.append(target.url)
        elif ruling == Ruling.DISALLOWED_FOR_ALL:
            return request.refused(Failure.ROBOTS, "robots.txt disallows it for every robot")
        return None

    async def _fetch(self, origin: str, visit: Visit) -> tuple[Robots, float]:
        url, hops = f"{origin}/robots.txt", 0
        while True:
            ask = Ask(url, headers={"Accept": "text/plain, */*"}, max_bytes=robots.MAX_BYTES)
            reply = await send(self.crawler, AskRequest(ask, visit, is_for_robots=True))
            if not reply.redirects_to or hops == robots.MAX_REDIRECTS:
                break
            url, hops = join_url(url, reply.redirects_to), hops + 1
        file = robots.read_robots(reply, redirected=hops > 0)
        if file.failure == Failure.LOCAL_FAULT:
            return file, 0.0
        if kept := self.network.kept_robots:
            with suppress(sqlite3.Error):  # recording the probe will fail too, and say so
                if file.failure is None:
                    kept.keep(origin, file)
                elif file.failure == Failure.ROBOTS_UNAVAILABLE and (copy := kept.recall(origin)):
                    return copy, _FAILURE_SECONDS
        # The rule's second ask must not be answered from the failure of its first.
        return file, min(
            _FAILURE_SECONDS, self.network.config.retry_seconds
        ) if file.failure else _DAY
