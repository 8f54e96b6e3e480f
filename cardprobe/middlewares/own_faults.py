"""Our failure is never their failure: a request that this machine spoiled is sent again."""

import asyncio

from scrapy import signals
from scrapy.crawler import Crawler

from cardprobe.middlewares.base import NetworkMiddleware
from cardprobe.net.flow import Halted
from cardprobe.net.guard import is_loopback_name
from cardprobe.net.handler import AskRequest, ReplyResponse
from cardprobe.net.uplink import NO_ANSWER
from cardprobe.urls import Target
from cardprobe.wire import NETWORK_FAILURES, Failure, Reply

ask_discounted = object()
"""A signal: a request failed while this machine was offline or stalled, and does not count."""

_MAX_OWN_FAULTS = 6
_FIRST_BACKOFF = 0.05
_TOLERATED_STALL = 0.25  # of the deadline


class OwnFaults(NetworkMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._start_watching, signals.spider_opened)
        crawler.signals.connect(self._stop_watching, signals.spider_closed)

    async def process_request(self, request: AskRequest) -> None:
        request.sent_at = 0.0
        await self.network.uplink.until_up()

    async def process_response(
        self, request: AskRequest, response: ReplyResponse
    ) -> ReplyResponse | AskRequest:
        reply = response.reply
        if reply.failure == Failure.LOCAL_FAULT:
            fault = reply.detail
            self.network.governor.ran_short()
        elif await self._spoiled_by_outage(request, reply):
            if self.network.uplink.is_blind:
                return request.refused(Failure.LOCAL_FAULT, NO_ANSWER)
            fault = "the network kept dropping, or the process kept stalling"
            self.crawler.signals.send_catch_log(ask_discounted)
        else:
            return response
        request.own_faults += 1
        if request.own_faults == _MAX_OWN_FAULTS:
            return request.refused(Failure.LOCAL_FAULT, fault)
        request.visit.resolved.clear()
        await self.network.flow.sleep(_FIRST_BACKOFF * 2**request.own_faults)
        return request

    async def _spoiled_by_outage(self, request: AskRequest, reply: Reply) -> bool:
        uplink, ask = self.network.uplink, request.ask
        if request.target is None or not request.sent_at:
            return False
        if reply.status is not None:
            uplink.answered(request.target, request.sent_at)
        if not self._could_be_ours(request.target, reply) or (
            ask.is_answer and ask.is_answer(reply)
        ):
            return False
        deadline = ask.timeout or self.network.config.download_timeout
        if self.network.pulse.longest_stall(request.sent_at) > deadline * _TOLERATED_STALL:
            return True
        uplink.silent(request.target, reply.failure)
        try:
            return not await uplink.was_up(request.sent_at)
        except Halted:  # nothing vouched for the failure, so it will be asked again
            self.crawler.signals.send_catch_log(ask_discounted)
            raise

    def _could_be_ours(self, target: Target, reply: Reply) -> bool:
        if reply.failure == Failure.PRIVATE_ADDRESS and self.network.sealed:
            # The rule blames the host, but a portal or VPN can give every name a private address.
            return not (target.is_address or is_loopback_name(target.host))
        return reply.failure in NETWORK_FAILURES

    def _start_watching(self) -> None:
        loop = asyncio.get_event_loop()
        network = self.network
        watchers = network.uplink.watch(), network.pulse.beat(network.governor.lagged)
        self._watchers = [loop.create_task(watcher) for watcher in watchers]
        for watcher in self._watchers:
            watcher.add_done_callback(self._watcher_ended)

    def _watcher_ended(self, watcher: asyncio.Task[None]) -> None:
        if not watcher.cancelled() and watcher.exception():
            self.network.flow.halt(f"an error inside cardprobe: {watcher.exception()!r}")

    def _stop_watching(self) -> None:
        for watcher in self._watchers:
            watcher.cancel()
