"""What every spider shares: checked settings, the network layer, and a way to stop."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self, cast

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
from cardprobe.net.network import Manners, Network
from cardprobe.net.visit import Visit
from cardprobe.store.run import STORAGE_ERRORS, Run
from cardprobe.text import user_path
from cardprobe.wire import Ask

DEFAULT_RUN = "output"

Delegate = Callable[["RunSpider"], Awaitable[None]]
"""Does a spider's asking elsewhere. The spider still takes the input and writes the results."""


class Recorder(Protocol):
    def record(self, outcome: Json) -> None: ...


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


class RunSpider(NetworkSpider):
    """A spider that keeps its work in a run folder, and resumes from it."""

    arguments: ClassVar[tuple[str, ...]] = ()
    """The names that `-a` takes, besides `run`."""

    run: Run
    recorder: Recorder
    recorded = 0
    """Outcomes kept in this sitting."""
    _delegate: Delegate | None = None

    def take_arguments(self, arguments: dict[str, Any]) -> None:
        if callable(arguments.get("delegate")):
            self._delegate = arguments.pop("delegate")
        for name, value in arguments.items():
            if name not in (known := (*self.arguments, "run")):
                raise InputError(f"{self.name} has no argument {name}; it takes {', '.join(known)}")
            if value == "":
                raise InputError(f"-a {name}= is empty")
        folder = user_path(arguments.pop("run", DEFAULT_RUN))
        inputs = [*map(user_path, map(str, arguments.values())), self.config.optout_file]
        prepare_feeds(self.settings, folder, [path for path in inputs if path])
        try:
            self.prepare(folder, **arguments)
        except BaseException:
            if hasattr(self, "run"):
                self.run.close()
            raise
        self.crawler.signals.connect(self.run.close, signals.engine_stopped)

    def prepare(self, folder: Path, **arguments: Any) -> None:
        """Read the inputs and open `self.run` and `self.recorder`."""
        raise NotImplementedError

    async def steps(self) -> AsyncIterator[Any]:
        if self._delegate:
            await self._delegate(self)
        else:
            async for step in self.work():
                yield step

    def keep(self, outcome: Json) -> Json | None:
        try:
            self.recorder.record(outcome)
        except STORAGE_ERRORS as error:
            if self._delegate:
                raise  # the dispatcher must not count the outcome as taken
            self.halt_on_storage(error)
            return None
        self.recorded += 1
        return outcome.get("line")

    def progress(self) -> str:
        raise NotImplementedError

    def earlier(self, lines: Iterable[Json]) -> Iterator[EarlierLine]:
        if self.settings.getdict("FEEDS"):
            yield from map(EarlierLine, lines)

    def cannot_store(self, error: Exception) -> str:
        return self.run.cannot_write(error)


def spider_of(crawler: Crawler) -> RunSpider:
    return cast(RunSpider, crawler.spider)
