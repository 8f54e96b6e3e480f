"""Step 5 of the rule: each NOTHING is asked once more, after the delay.

Due times live in the journal and nowhere else. So a waiting URL holds no download slot and no
memory, and a run that was killed during the wait goes on with the same due times.
"""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Self, cast

from scrapy.crawler import Crawler

from cardprobe.net.flow import Halted
from cardprobe.spiders.initialize import InitializeSpider


class DelayedRetry:
    def __init__(self, spider: InitializeSpider) -> None:
        self._spider = spider
        self._flow = spider.network.flow

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast(InitializeSpider, crawler.spider))

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for first in start:
            yield first
        with suppress(Halted):
            await self._flow.drained()
            for number, pending in enumerate(self._spider.asks.second_asks()):
                self._spider.waiting_until = pending.due
                await self._flow.sleep_until(pending.due)
                if number == 0:
                    await self._spider.network.uplink.until_up(check=True)
                await self._flow.admit()
                yield self._spider.request_for(pending)
