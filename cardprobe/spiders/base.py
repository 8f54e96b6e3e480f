"""What every spider shares: checked settings, the network layer, and a way to stop."""

import os
from collections.abc import AsyncIterator, Callable
from typing import Any, ClassVar, Self, cast

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from cardprobe.config import Config
from cardprobe.config.scrapy import config_from_settings
from cardprobe.errors import Exit
from cardprobe.jsontext import Json
from cardprobe.net.flow import Halted
from cardprobe.net.handler import AskRequest
from cardprobe.net.network import Manners, Network
from cardprobe.net.visit import Visit
from cardprobe.store.run import STORAGE_ERRORS
from cardprobe.wire import Ask


class NetworkSpider(Spider):
    manners: ClassVar[Manners] = Manners.CRAWL

    config: Config
    network: Network
    storage_error: Exception | None = None
    exit_code = Exit.COULD_NOT_TELL
    """Until a closing extension has written the results."""
    quiet = False
    """It shows no progress."""

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """Raises InputError before anything is sent. Commands pass a ready `config`."""
        spider = super().from_crawler(crawler, *args)
        kwargs.pop("_job", None)  # Scrapyd adds it
        ready = kwargs.pop("config") if isinstance(kwargs.get("config"), Config) else None
        spider.config = ready or config_from_settings(crawler.settings, os.environ)
        spider.network = Network(spider.config, cls.manners)
        spider.take_arguments(kwargs)
        crawler.signals.connect(spider._halt_on_error, signals.spider_error)
        crawler.signals.connect(spider._halt_on_error, signals.item_error)
        crawler.signals.connect(spider.network.close, signals.engine_stopped)
        return spider

    def take_arguments(self, arguments: dict[str, Any]) -> None:
        raise NotImplementedError

    def work(self) -> AsyncIterator[Any]:
        """The spider's requests and items, with `flow.admit()` before each job."""
        raise NotImplementedError

    def keep(self, outcome: Json) -> Json | None:
        """Makes an outcome last, and gives what the feed should show of it."""
        raise NotImplementedError

    def progress(self) -> str:
        """How far it has come, for the extension that shows it."""
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        try:
            async for step in self.steps():
                if isinstance(step, AskRequest):
                    # Scrapy takes one request in a turn of the loop. In batches, the processor's
                    # caches stay warm, and the same work takes a third less time.
                    self.crawler.engine.crawl(step)
                else:
                    yield step
        except Halted:
            pass
        except STORAGE_ERRORS as error:
            self.halt_on_storage(error)

    def steps(self) -> AsyncIterator[Any]:
        return self.work()

    def cannot_store(self, error: Exception) -> str:
        return f"an error inside cardprobe: {error!r}"

    def halt_on_storage(self, error: Exception) -> None:
        self.storage_error = error
        self.network.flow.halt(self.cannot_store(error))

    def request(
        self, ask: Ask, callback: Callable[..., Any], visit: Visit | None = None, **arguments: Any
    ) -> AskRequest:
        return AskRequest(
            ask, visit, callback=callback, errback=self._on_error, cb_kwargs=arguments
        )

    def _on_error(self, failure: Failure) -> None:
        # Whatever a host does comes back as a response, so this is a stop or a bug.
        if not isinstance(failure.value, Halted):
            self.logger.error("A request failed inside cardprobe:\n%s", failure.getTraceback())
            self._halt_on_error(failure)

    def _halt_on_error(self, failure: Failure) -> None:
        self.network.flow.halt(f"an error inside cardprobe: {failure.value!r}")


def spider_of(crawler: Crawler) -> NetworkSpider:
    return cast(NetworkSpider, crawler.spider)
