"""Runs crawls in turn in this process, with exit codes and a Ctrl-C that loses nothing."""

import asyncio
import gc
import logging
import signal
from collections.abc import Awaitable, Callable, Mapping
from importlib import import_module
from typing import Any, TypeVar

from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings
from scrapy.utils.misc import load_object
from scrapy.utils.reactor import is_reactor_installed

from cardprobe.core.errors import Exit, InputError
from cardprobe.engine.crawl.logs import MaskedRecord
from cardprobe.engine.crawl.spider import spider_of
from cardprobe.engine.crawl.stopping import STOP_SIGNALS, exit_now
from cardprobe.engine.net.limiter import INTERRUPTED
from cardprobe.engine.terminal import HOW_TO_GO_ON, STOPPING, fail, say

T = TypeVar("T")

IN_STUDY = "STAGE_OF_A_STUDY"
"""A setting: the command prints the result, so a stage keeps off standard output."""


def project_settings(given: Mapping[str, Any], *, in_study: bool = False) -> Settings:
    settings = Settings()
    settings.setmodule("cardprobe.settings", priority="project")
    settings.set(IN_STUDY, in_study, priority="project")
    settings.setdict(dict(given), priority="cmdline")
    return settings


class Launcher:
    def __init__(self, settings: Settings) -> None:
        logging.setLogRecordFactory(MaskedRecord)
        try:
            # Else Scrapy makes a default loop and drops it open, which may print a traceback.
            if (loop := settings["ASYNCIO_EVENT_LOOP"]) and not is_reactor_installed():
                asyncio.set_event_loop(load_object(loop)())
            self._process = AsyncCrawlerProcess(settings)
        except (ValueError, TypeError, OSError) as error:
            raise InputError(f"the LOG_ settings can't be used: {error}") from None
        self._current: Crawler | None = None
        self.interrupted = False

    def run(self, main: Callable[[], Awaitable[T]]) -> T:
        """Runs the reactor, which a process can do once, until `main` is done."""
        reactor: Any = import_module("twisted.internet.reactor")  # installed by now

        async def then_stop() -> T:
            try:
                return await main()
            finally:
                reactor.stop()

        loop = asyncio.get_event_loop()
        tasks: list[asyncio.Task[T]] = []
        reactor.callLater(0, lambda: tasks.append(loop.create_task(then_stop())))
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: self._on_signal(loop))
        # Most objects live for one request. Without this the collector rescans every import.
        gc.freeze()
        # Full collections must stay frequent: a dropped robots.txt is a cycle, one for each host.
        gc.set_threshold(20_000, 1, 1)
        self._process.start(stop_after_crawl=False, install_signal_handlers=False)
        return tasks[0].result()

    async def crawl(self, spider: str | type[Spider], title: str = "", /, **arguments: Any) -> Exit:
        if self.interrupted:
            say(HOW_TO_GO_ON)
            return Exit.COULD_NOT_TELL
        if isinstance(spider, str) and spider not in (names := self._process.spider_loader.list()):
            raise InputError(f"there is no spider {spider}; there are {', '.join(sorted(names))}")
        crawler = self._current = self._process.create_crawler(spider)
        if title:  # only once the input has been accepted, so that a refusal stays one line
            crawler.signals.connect(lambda: say(f"== {title}"), signals.spider_opened, weak=False)
        await self._process.crawl(crawler, **arguments)
        self._current = None
        code = spider_of(crawler).exit_code
        if code == Exit.DONE and crawler.stats.get_value("log_count/ERROR"):
            fail("the run is recorded, but a feed or another extra failed: see the errors above")
            return Exit.COULD_NOT_TELL
        return code

    def _on_signal(self, loop: asyncio.AbstractEventLoop) -> None:
        if self.interrupted:
            exit_now()
        self.interrupted = True
        loop.call_soon_threadsafe(self._halt)

    def _halt(self) -> None:
        say(STOPPING)
        if self._current and self._current.spider:
            spider_of(self._current).network.limiter.halt(INTERRUPTED)
