"""What every spider shares: checked settings and arguments, a run folder, and a way to stop."""

import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self, cast

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from cardprobe.config import Config
from cardprobe.config.scrapy import config_from_settings
from cardprobe.errors import Exit, InputError
from cardprobe.feeds import prepare_feeds
from cardprobe.items import EarlierLine
from cardprobe.jsontext import Json
from cardprobe.net.flow import Halted
from cardprobe.net.handler import AskRequest
from cardprobe.net.network import Network
from cardprobe.net.visit import Visit
from cardprobe.store.run import Run
from cardprobe.text import user_path
from cardprobe.wire import Ask

DEFAULT_RUN = "output"


class RunSpider(Spider):
    sealed: ClassVar[bool] = False
    """Whether it is part of the sealed study."""
    arguments: ClassVar[tuple[str, ...]] = ()
    """The names that `-a` takes, besides `run`."""

    config: Config
    network: Network
    run: Run
    exit_code = Exit.COULD_NOT_TELL
    """Until a closing extension has written the results."""

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """Raises InputError before anything is sent. Commands pass a ready `config`."""
        spider = super().from_crawler(crawler, *args)
        kwargs.pop("_job", None)  # Scrapyd adds it
        ready = kwargs.pop("config") if isinstance(kwargs.get("config"), Config) else None
        spider.config = ready or config_from_settings(crawler.settings, os.environ)
        cls._check_arguments(kwargs)
        folder = user_path(kwargs.pop("run", DEFAULT_RUN))
        inputs = [*map(user_path, map(str, kwargs.values())), spider.config.optout_file]
        prepare_feeds(crawler.settings, folder, [path for path in inputs if path])
        spider.network = Network(spider.config, sealed=cls.sealed)
        try:
            spider.prepare(folder, **kwargs)
        except BaseException:
            if hasattr(spider, "run"):
                spider.run.close()
            raise
        crawler.signals.connect(spider._halt_on_error, signals.spider_error)
        crawler.signals.connect(spider._halt_on_error, signals.item_error)
        crawler.signals.connect(spider._release, signals.engine_stopped)
        return spider

    def prepare(self, folder: Path, **arguments: Any) -> None:
        """Read the inputs and open `self.run`."""
        raise NotImplementedError

    def work(self) -> AsyncIterator[Any]:
        """The spider's requests and items, with `flow.admit()` before each job."""
        raise NotImplementedError

    def progress(self) -> str:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        with suppress(Halted):
            async for step in self.work():
                yield step

    def request(
        self, ask: Ask, callback: Callable[..., Any], visit: Visit | None = None, **arguments: Any
    ) -> AskRequest:
        return AskRequest(
            ask, visit, callback=callback, errback=self._on_error, cb_kwargs=arguments
        )

    def earlier(self, lines: Iterable[Json]) -> Iterator[EarlierLine]:
        if self.settings.getdict("FEEDS"):
            yield from map(EarlierLine, lines)

    @classmethod
    def _check_arguments(cls, given: dict[str, Any]) -> None:
        for name, value in given.items():
            if name not in (known := (*cls.arguments, "run")):
                raise InputError(f"{cls.name} has no argument {name}; it takes {', '.join(known)}")
            if value == "":
                raise InputError(f"-a {name}= is empty")

    def _on_error(self, failure: Failure) -> None:
        # Whatever a host does comes back as a response, so this is a stop or a bug.
        if not isinstance(failure.value, Halted):
            self.logger.error("A request failed inside cardprobe:\n%s", failure.getTraceback())
            self._halt_on_error(failure)

    def _halt_on_error(self, failure: Failure) -> None:
        self.network.flow.halt(f"an error inside cardprobe: {failure.value!r}")

    async def _release(self) -> None:
        self.run.close()
        await self.network.close()


def spider_of(crawler: Crawler) -> RunSpider:
    return cast(RunSpider, crawler.spider)
