"""The spiders of a worker: the same requests and pipelines as a stage's own, and no journal."""

import asyncio
import io
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import IO, Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FileFeedStorage

from cardprobe.errors import Exit
from cardprobe.items import ReplyItem
from cardprobe.jsontext import Json
from cardprobe.middlewares.own_faults import ask_discounted
from cardprobe.net.handler import ReplyResponse
from cardprobe.net.network import Manners
from cardprobe.rule.request import initialize
from cardprobe.shards.order import EGG_PACKAGE, FILE_NAME, Order
from cardprobe.spiders import cards, status
from cardprobe.spiders import initialize as sealed
from cardprobe.spiders.talking import TalkingSpider
from cardprobe.store.asks import Pending
from cardprobe.store.endpoints import Endpoint
from cardprobe.store.scan import Domain
from cardprobe.terminal import fail
from cardprobe.testbed.selfcheck import self_check

_PARENT_CHECK_SECONDS = 0.2
_HEARTBEAT_SECONDS = 5.0
_SCOUT_PACE = 1.0


class _AllOrNothing(io.FileIO):
    def write(self, data: Any) -> int:
        """A worker that can't report must not go on asking, nor add to a torn line."""
        with suppress(OSError):
            if super().write(data) == len(data):
                return len(data)
        with suppress(OSError):
            fail("can't write the item feed; the disk may be full")
        os._exit(Exit.COULD_NOT_TELL)


class UnbufferedFeed(FileFeedStorage):
    """The feed is read while it grows, and must hold all that was done if the worker dies."""

    def open(self, spider: Spider) -> IO[bytes]:
        return _AllOrNothing(self.path, "ab")


class Worker(TalkingSpider):
    order: Order

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """The order is a file, or on Scrapyd a part of the egg."""
        source = Path(kwargs["order"]) if "order" in kwargs else files(EGG_PACKAGE) / FILE_NAME
        order, scratch = Order.unpack(source.read_bytes()), tempfile.mkdtemp(prefix="cardprobe-")
        crawler.signals.connect(lambda: shutil.rmtree(scratch), signals.engine_stopped, weak=False)
        crawler.settings.set("JOBDIR", None, "cmdline")  # Scrapyd may be set up to give one
        if "order" in kwargs:
            Path(kwargs["order"]).unlink()  # it may hold a password, and the folder be published
        _leave_with_parent(int(kwargs.get("parent") or os.getppid()))
        return super().from_crawler(crawler, config=order.config(Path(scratch)), order=order)

    def take_arguments(self, arguments: dict[str, Any]) -> None:
        self.order = arguments["order"]
        self.network.optouts.keys.update(self.order.optouts)
        self.network.optouts.on_add = lambda key, how: self._report({"optout": key, "source": how})
        for url in self.order.witnesses:
            self.network.remember_answer(url)
        self.crawler.signals.connect(self._report_discounted, ask_discounted)
        self.crawler.signals.connect(self._report_end, signals.spider_idle)
        self.crawler.signals.connect(self._report_alive, signals.engine_started)
        self.network.uplink.silent_hosts_to_blame_us = self.order.silent_hosts_to_blame_us

    async def jobs(self) -> AsyncIterator[Json]:
        """A scout takes twice as many after each second in which nothing has answered."""
        for number, job in enumerate(self.order.jobs):
            if self.order.scouting and number.bit_count() == 1:
                await self.network.flow.sleep(_SCOUT_PACE)
            if self.order.scouting and self.network.uplink.has_control:
                return
            yield job

    def keep(self, outcome: Json) -> Json:
        return outcome

    def _report(self, event: Json) -> None:
        self.crawler.signals.send_catch_log(
            signals.item_scraped, item=event, response=None, spider=self
        )

    def _report_alive(self) -> None:
        if self.crawler.engine.spider:
            self._report({"alive": True})
            asyncio.get_event_loop().call_later(_HEARTBEAT_SECONDS, self._report_alive)

    def _report_discounted(self) -> None:
        self._report({"discounted": 1})

    def _report_end(self) -> None:
        self._report({"end": self.network.flow.halted})
        self.exit_code = Exit.DONE


def _leave_with_parent(parent: int) -> None:
    """An orphan would go on asking hosts that another worker has been given."""
    if os.getppid() != parent:
        os._exit(Exit.COULD_NOT_TELL)
    asyncio.get_event_loop().call_later(_PARENT_CHECK_SECONDS, _leave_with_parent, parent)


class CardsWorker(Worker):
    name = "cards"
    custom_settings = {"ITEM_PIPELINES": cards.PIPELINES}

    async def work(self) -> AsyncIterator[Any]:
        async for job in self.jobs():
            yield await self.begin(cards.look_at(Domain(**job)))


class StatusWorker(Worker):
    name = "status"
    custom_settings = {"ITEM_PIPELINES": status.PIPELINES}

    async def work(self) -> AsyncIterator[Any]:
        async for job in self.jobs():
            yield await self.begin(status.probe(Endpoint(**job)))


class InitializeWorker(Worker):
    name = "initialize"
    manners = Manners.SEALED
    custom_settings = {"ITEM_PIPELINES": sealed.PIPELINES}

    async def work(self) -> AsyncIterator[Any]:
        self._report({"self_check": await self_check(self.settings, self.network.flow)})
        if self.order.jobs[0]["attempt"] > 1:
            await self.network.uplink.until_up(check=True)
        async for job in self.jobs():
            pending = Pending(**job)
            await self.network.flow.sleep_until(pending.due)
            await self.network.flow.admit()
            yield self.request(initialize(pending.url), self._parse_reply, asked=pending)

    def _parse_reply(self, response: ReplyResponse, asked: Pending) -> ReplyItem:
        return ReplyItem(asked, response.reply)
