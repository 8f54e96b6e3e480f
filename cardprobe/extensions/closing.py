"""The end of a crawl: write the results, print them, and set the exit code."""

import sys
from abc import ABC, abstractmethod
from typing import Self, cast

from rich.console import Console
from scrapy import signals
from scrapy.crawler import Crawler

from cardprobe.errors import Exit
from cardprobe.feeds import takes_stdout
from cardprobe.spiders.run import RunSpider
from cardprobe.store.run import STORAGE_ERRORS
from cardprobe.terminal import HOW_TO_GO_ON, fail, say
from cardprobe.text import printable

IN_STUDY = "STAGE_OF_A_STUDY"
"""A setting: the command prints the result, so a stage keeps off standard output."""


class Closing(ABC):
    def __init__(self, crawler: Crawler) -> None:
        self.spider = cast(RunSpider, crawler.spider)
        self.in_study = crawler.settings.getbool(IN_STUDY)
        stdout_is_taken = self.in_study or takes_stdout(crawler.settings)
        self.console = Console(
            file=sys.stderr if stdout_is_taken else sys.stdout, markup=False, highlight=False
        )
        crawler.signals.connect(self._closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @abstractmethod
    def publish(self, stopped: str | None) -> Exit:
        """`stopped` is why the crawl ended before its work did, if it did."""

    def print(self, line: str) -> None:
        self.console.print(printable(line), soft_wrap=True)

    def exit_with(self, unfinished: int, stopped: str | None) -> Exit:
        if unfinished:
            say(f"{unfinished:,} not finished: {stopped or 'a fault of this machine'}.")
        return Exit.COULD_NOT_TELL if unfinished else Exit.DONE

    def _closed(self, reason: str) -> None:
        stopped = self.spider.network.flow.halted
        if reason != "finished":
            stopped = stopped or f"the crawl was stopped ({reason})"
        try:
            self.spider.exit_code = self.publish(stopped)
        except STORAGE_ERRORS as error:
            fail(self.spider.run.cannot_write(error))
        if self.spider.exit_code == Exit.COULD_NOT_TELL:
            say(HOW_TO_GO_ON)
