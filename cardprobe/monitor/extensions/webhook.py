"""Posts each event to the webhook, in order, and retries until it gets a 2xx."""

import asyncio
import json
import re
import time
from contextlib import suppress
from typing import Self, cast

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from cardprobe.core.backoff import Backoff
from cardprobe.core.http import HttpRequest, HttpResult
from cardprobe.core.text import count
from cardprobe.engine.storage.database import STORAGE_ERRORS
from cardprobe.engine.storage.erasure import optout_params
from cardprobe.engine.terminal import say, warn
from cardprobe.monitor.events import Event
from cardprobe.monitor.spiders.probing import ProbingSpider
from cardprobe.monitor.store.events import count_pending, mark_delivered, next_pending

_BACKOFF = Backoff(1, longest=300)
_REJECTS_THE_EVENT = (400, 409, 413, 422)
_CHAT_HOOK = re.compile(
    r"https?://([^/?#]*\.)?(slack(-gov)?\.com|discord(app)?\.com|telegram\.org|pagerduty\.com"
    r"|webhook\.office\.com|logic\.azure\.com|powerplatform\.com|chat\.googleapis\.com)(:\d+)?/",
    re.IGNORECASE,
)
_USE_NOTIFY = "for Slack, e-mail and the like, use --notify"


class Webhook:
    def __init__(self, crawler: Crawler) -> None:
        self._spider = cast(ProbingSpider, crawler.spider)
        if not (url := self._spider.config.webhook_url):
            raise NotConfigured
        if _CHAT_HOOK.match(url):
            warn(
                f"the webhook looks like a chat service's, which refuses raw events; {_USE_NOTIFY}"
            )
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
        failures, pause = 0, _BACKOFF.base
        try:
            while not self._closing.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), pause)
                failed = await self._deliver()
                failures = failures + 1 if failed else 0
                pause = _BACKOFF.pause(failures, failed.retry_after if failed else None)
            if not failed:
                await self._deliver()  # what came during the last pass
            if pending := count_pending(self._spider.ledger.db):
                say(f"Kept for the webhook until the next run: {count(pending, 'event')}.")
        except STORAGE_ERRORS as error:
            self._spider.halt_on_storage(error)

    async def _deliver(self) -> HttpResult | None:
        """Posts the pending events. Returns the failed reply that stopped it, if one did."""
        spider, db = self._spider, self._spider.ledger.db
        if time.monotonic() > self._start_over_at:
            self._passed_over, self._start_over_at = 0, time.monotonic() + _BACKOFF.longest
        while not spider.network.limiter.halted and (
            event := next_pending(db, self._passed_over, optout_params(spider.opted_out_by_file()))
        ):
            reply = await self._post(event)
            if reply.ok:
                mark_delivered(db, event["seq"])
            elif reply.status in _REJECTS_THE_EVENT:
                self._passed_over = event["seq"]
            else:
                return reply
        return None

    async def _post(self, event: Event) -> HttpResult:
        headers, body = {"Content-Type": "application/json"}, json.dumps(event).encode()
        request = HttpRequest(self._url, "POST", headers, body, max_bytes=1024, from_setting=True)
        reply = await self._spider.network.client.fetch(request)
        if not reply.ok:  # the URL is left out: it is often the secret
            cause = f"HTTP {reply.status}" if reply.status else reply.failure
            self._spider.network.note("retry", "webhook", f"event {event['seq']} got {cause}")
            if not self._failing:
                kept = "its events are kept and will be sent again"
                hint = f"; {_USE_NOTIFY}" if 400 <= (reply.status or 0) < 500 else ""
                warn(f"the webhook failed ({cause}); {kept}{hint}")
        self._failing = not reply.ok
        return reply
