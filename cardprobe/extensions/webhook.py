"""Posts events to the webhook, in order, beside the probes. One is owed until it draws a 2xx."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Self, cast

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from cardprobe.jsontext import Json
from cardprobe.spiders.probing import ProbingSpider
from cardprobe.store.monitor.events import count_owed, mark_delivered, next_owed
from cardprobe.store.monitor.forgetting import as_also
from cardprobe.store.run import STORAGE_ERRORS
from cardprobe.terminal import say, warn
from cardprobe.text import count
from cardprobe.wire import Ask, Reply

_SHORTEST_PAUSE = 1.0
_LONGEST_PAUSE = 300.0
_REFUSES_THIS_ONE = (400, 409, 413, 422)


class Webhook:
    def __init__(self, crawler: Crawler) -> None:
        self._spider = cast(ProbingSpider, crawler.spider)
        if not (url := self._spider.config.webhook_url):
            raise NotConfigured
        self._url = url
        self._closing = asyncio.Event()
        self._failing = False
        self._passed_over = 0
        """The last event that was refused for what it is, and must not hold up the rest."""
        self._start_over_at = 0.0
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._finish, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _start(self) -> None:
        self._task = asyncio.get_event_loop().create_task(self._run())

    async def _finish(self) -> None:
        self._closing.set()
        await self._task

    async def _run(self) -> None:
        pause = _SHORTEST_PAUSE
        try:
            while not self._closing.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), pause)
                refusal = await self._deliver()
                longer = max(2 * pause, refusal.retry_after or 0) if refusal else _SHORTEST_PAUSE
                pause = min(longer, _LONGEST_PAUSE)
            if not refusal:
                await self._deliver()  # what came during the last pass
            if owed := count_owed(self._spider.ledger.db):
                say(f"Kept for the webhook until the next run: {count(owed, 'event')}.")
        except STORAGE_ERRORS as error:
            self._spider.halt_on_storage(error)

    async def _deliver(self) -> Reply | None:
        """Gives the reply that stopped it, if one did."""
        spider, db = self._spider, self._spider.ledger.db
        if time.monotonic() > self._start_over_at:
            self._passed_over, self._start_over_at = 0, time.monotonic() + _LONGEST_PAUSE
        while not spider.network.flow.halted and (
            event := next_owed(db, self._passed_over, as_also(spider.opted_out_by_file()))
        ):
            reply = await self._post(event)
            if reply.ok:
                mark_delivered(db, event["seq"])
            elif reply.status in _REFUSES_THIS_ONE:
                self._passed_over = event["seq"]
            else:
                return reply
        return None

    async def _post(self, event: Json) -> Reply:
        headers, body = {"Content-Type": "application/json"}, json.dumps(event).encode()
        ask = Ask(self._url, "POST", headers, body, max_bytes=1024, from_setting=True)
        reply = await self._spider.network.client.fetch(ask)
        if not (reply.ok or self._failing):  # the URL is left out: it is often the secret
            cause = f"HTTP {reply.status}" if reply.status else reply.failure
            warn(f"the webhook failed ({cause}); its events are kept and will be sent again")
        self._failing = not reply.ok
        return reply
