"""Spiders that hold conversations: a generator with no I/O says what to ask, and this drives it."""

from collections.abc import AsyncIterator, Generator
from contextlib import suppress
from typing import Any

from cardprobe.net.flow import Halted
from cardprobe.net.handler import AskRequest, ReplyResponse, send
from cardprobe.net.lookups import SharedLookups
from cardprobe.net.visit import Visit
from cardprobe.spiders.base import NetworkSpider
from cardprobe.wire import Ask, Reply

Talk = Generator[Ask, Reply, Any]
"""It returns the item."""


_SHARED_SECONDS = 300.0


class TalkingSpider(NetworkSpider):
    _shared: SharedLookups[Reply] | None = None

    async def begin(self, talk: Talk, visit: Visit | None = None) -> Any:
        """The first request of a new job, or its item if there is nothing to ask."""
        await self.network.flow.admit()
        try:
            first = next(talk)
        except StopIteration as done:
            return done.value
        return self.request(first, self._carry_on, visit or Visit(), talk=talk)

    async def _carry_on(self, response: ReplyResponse, talk: Talk) -> AsyncIterator[Any]:
        assert isinstance(response.request, AskRequest)
        reply, visit = response.reply, response.request.visit
        with suppress(Halted):
            try:
                while True:
                    reply = await self._send(talk.send(reply), visit)
            except StopIteration as done:
                item = done.value
            finally:
                self.network.pacer.end(visit)
            yield item

    async def _send(self, ask: Ask, visit: Visit) -> Reply:
        if not ask.same_for_all:
            return await send(self.crawler, AskRequest(ask, visit))

        async def look() -> tuple[Reply, float]:
            reply = await send(self.crawler, AskRequest(ask, visit))
            return reply, _SHARED_SECONDS if reply.status else 0.0

        self._shared = self._shared or SharedLookups(self.network, most_kept=256)
        return await self._shared.get(ask.url, visit, look)
