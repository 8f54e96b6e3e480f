"""A spider that keeps its work in a run folder, and resumes from it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar, Protocol

from scrapy import signals

from cardprobe.errors import InputError
from cardprobe.feeds import prepare_feeds
from cardprobe.items import EarlierLine
from cardprobe.jsontext import Json
from cardprobe.spiders.base import NetworkSpider
from cardprobe.store.run import STORAGE_ERRORS, Run
from cardprobe.text import user_path

DEFAULT_RUN = "output"

Delegate = Callable[["RunSpider"], Awaitable[None]]
"""Does a spider's asking elsewhere. The spider still takes the input and writes the results."""


class Recorder(Protocol):
    def record(self, outcome: Json) -> None: ...


class RunSpider(NetworkSpider):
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

    def earlier(self, lines: Iterable[Json]) -> Iterator[EarlierLine]:
        if self.settings.getdict("FEEDS"):
            yield from map(EarlierLine, lines)

    def cannot_store(self, error: Exception) -> str:
        return self.run.cannot_write(error)
