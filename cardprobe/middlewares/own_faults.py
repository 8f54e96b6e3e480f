"""Our failure is never their failure: a request that this machine spoiled is sent again."""

import asyncio
import time

from scrapy import signals
from scrapy.crawler import Crawler

from cardprobe.middlewares.base import NetworkMiddleware
from cardprobe.net.handler import AskRequest, ReplyResponse
from cardprobe.wire import NETWORK_FAILURES, Failure, Reply

ask_discounted = object()
"""A signal: a request failed while the uplink was down, and does not count."""

_MAX_OWN_FAULTS = 6
_FIRST_BACKOFF = 0.05


class OwnFaults(NetworkMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._start_watching, signals.spider_opened)
        crawler.signals.connect(self._stop_watching, signals.spider_closed)

    async def process_request(self, request: AskRequest) -> None:
        await self.network.uplink.until_up()

    async def process_response(
        self, request: AskRequest, response: ReplyResponse
    ) -> ReplyResponse | AskRequest:
        reply = response.reply
        if reply.failure == Failure.LOCAL_FAULT:
            fault = reply.detail
        elif await self._spoiled_by_outage(request, reply):
            fault = "the network kept dropping"
            self.crawler.signals.send_catch_log(ask_discounted)
        else:
            return response
        request.own_faults += 1
        if request.own_faults == _MAX_OWN_FAULTS:
            given_up = Reply(failure=Failure.LOCAL_FAULT, detail=fault, at=time.time())
            return ReplyResponse(request, given_up)
        await self.network.flow.sleep(_FIRST_BACKOFF * 2**request.own_faults)
        return request

    async def _spoiled_by_outage(self, request: AskRequest, reply: Reply) -> bool:
        uplink, is_answer = self.network.uplink, request.ask.is_answer
        if request.target is None:
            return False
        if reply.status is not None:
            uplink.answered(request.target, request.sent_at)
        if reply.failure not in NETWORK_FAILURES or (is_answer and is_answer(reply)):
            return False
        uplink.silent(request.target)
        return not await uplink.was_up(request.sent_at)

    def _start_watching(self) -> None:
        self._watch = asyncio.get_event_loop().create_task(self.network.uplink.watch())
        self._watch.add_done_callback(self._watch_ended)

    def _watch_ended(self, watch: asyncio.Task[None]) -> None:
        if not watch.cancelled() and watch.exception():
            self.network.flow.halt(f"the uplink could not be checked: {watch.exception()!r}")

    def _stop_watching(self) -> None:
        self._watch.cancel()
