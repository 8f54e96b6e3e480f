"""Shows how far a spider has come: one changing line on a terminal, plain lines elsewhere."""

import asyncio
import shutil
import sys
import time
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from cardprobe.net.flow import STOPPED
from cardprobe.spiders.base import spider_of
from cardprobe.terminal import say, show_status

_TICK = 0.5
_FIRST_PLAIN_LINE = 2.0
_MAX_PLAIN_GAP = 60.0


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._spider = crawler, spider_of(crawler)
        self._on_terminal = sys.stderr.isatty()
        self._gap = _FIRST_PLAIN_LINE
        self._said_at = time.monotonic()
        self._was_offline = False
        crawler.signals.connect(self._schedule, signals.spider_opened)
        crawler.signals.connect(self._stop, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if spider_of(crawler).quiet:
            raise NotConfigured
        return cls(crawler)

    def _schedule(self) -> None:
        self._timer = asyncio.get_event_loop().call_later(_TICK, self._tick)

    def _tick(self) -> None:
        self._schedule()
        network = self._spider.network
        if self._crawler.engine.needs_backout():
            # Scrapy is closing the spider, and has no signal for that until every wait has ended.
            network.flow.halt(STOPPED)
        if network.uplink.offline != self._was_offline and not network.uplink.is_blind:
            self._was_offline = network.uplink.offline
            say("The network is down: pausing." if self._was_offline else "The network is back.")
            if self._was_offline and network.config.control_url:
                say("If this machine is online, check CARDPROBE_CONTROL_URL: it does not answer.")
        if self._on_terminal:
            show_status(self._line()[: shutil.get_terminal_size().columns - 1])
        elif time.monotonic() - self._said_at > self._gap:
            self._said_at, self._gap = time.monotonic(), min(self._gap * 2, _MAX_PLAIN_GAP)
            say(self._line())

    def _line(self) -> str:
        return f"{self._spider.name}: {self._spider.progress()}"

    def _stop(self) -> None:
        self._timer.cancel()
        if self._on_terminal:
            show_status("")
