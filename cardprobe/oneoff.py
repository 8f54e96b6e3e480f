"""Holds one conversation for a person who is waiting for it: no run folder, nothing stored."""

from collections.abc import AsyncIterator, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from cardprobe.config import Config
from cardprobe.launch import Launcher, project_settings
from cardprobe.net.network import Manners
from cardprobe.spiders.talking import Talk, TalkingSpider
from cardprobe.wire import Ask, Reply

T = TypeVar("T")


@dataclass
class Talked(Generic[T]):
    result: T | None = None
    """None if it was stopped."""
    stopped: str | None = None
    disallowed_for_all: list[str] = field(default_factory=list)
    """URLs that were asked although robots.txt disallows them for `*`."""


class _OneOffSpider(TalkingSpider):
    name = "one-off"
    manners = Manners.ONE_OFF

    def take_arguments(self, arguments: dict[str, Any]) -> None:
        self._talk: Talk = arguments["talk"]
        self._talked: Talked[Any] = arguments["talked"]
        self._talked.disallowed_for_all = self.network.disallowed_for_all

    async def work(self) -> AsyncIterator[Any]:
        if first := await self.begin(self._keep_result()):
            yield first

    def closed(self, reason: str) -> None:
        if self._talked.result is None:
            self._talked.stopped = self.network.flow.halted or reason

    def _keep_result(self) -> Talk:
        self._talked.result = yield from self._talk


def talk_once(
    talk: Generator[Ask, Reply, T], config: Config, given: Mapping[str, str]
) -> Talked[T]:
    """Runs the reactor, which a process can do only once."""
    talked: Talked[T] = Talked()
    launcher = Launcher(project_settings(given))
    launcher.run(lambda: launcher.crawl(_OneOffSpider, config=config, talk=talk, talked=talked))
    return talked
