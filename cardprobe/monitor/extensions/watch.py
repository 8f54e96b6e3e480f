"""Prints what `watch` sees: each event at once, and a summary at the end."""

import json
import os
import sys
from typing import Self, cast

from rich.console import Console
from scrapy import signals
from scrapy.crawler import Crawler

from cardprobe.core.errors import Exit
from cardprobe.core.text import count, printable
from cardprobe.engine.counts import Readings, print_counts
from cardprobe.engine.crawl.feeds import takes_stdout
from cardprobe.engine.net.limiter import BY_THE_OPERATOR, STOPPED
from cardprobe.engine.terminal import fail, say, show_status, warn
from cardprobe.monitor.events import Event, describe
from cardprobe.monitor.spiders.probing import probe_discarded, probe_recorded
from cardprobe.monitor.spiders.watch import WatchSpider, harvest_events
from cardprobe.protocol.record import EndpointLine

_MOST_WARNINGS = 20


class ShowWatch:
    def __init__(self, crawler: Crawler) -> None:
        self._spider = cast(WatchSpider, crawler.spider)
        self._out = sys.stderr if takes_stdout(crawler.settings) else sys.stdout
        self._readings = Readings()
        self._warned: set[str] = set()
        crawler.signals.connect(self._recorded, probe_recorded)
        crawler.signals.connect(self._show, harvest_events)
        crawler.signals.connect(self._discarded, probe_discarded)
        crawler.signals.connect(self._closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _recorded(self, line: EndpointLine, events: list[Event]) -> None:
        self._readings.add(line)
        self._show(events)

    def _show(self, events: list[Event]) -> None:
        for event in events:
            words = f"{event['at'][:19]}Z {event['url']} {describe(event)}"
            self._print(json.dumps(event) if self._spider.as_json else printable(words))

    def _discarded(self, why: str) -> None:
        if why not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(why)
            warn(f"a probe is discarded: {why}")

    def _print(self, line: str) -> None:
        if sys.stderr.isatty():
            show_status("")
        try:
            print(line, file=self._out, flush=True)
        except OSError as error:  # the event is in the ledger all the same
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._out.fileno())
            self._spider.network.limiter.halt(
                STOPPED if isinstance(error, BrokenPipeError) else f"can't print: {error.strerror}"
            )

    def _closed(self, reason: str) -> None:
        spider, tally = self._spider, self._spider.tally
        stopped = spider.ended_early(reason)
        if stopped and (spider.once or stopped not in BY_THE_OPERATOR):
            fail(stopped)
        if spider.once:
            out = sys.stderr if spider.as_json else self._out
            print_counts(Console(file=out, markup=False, highlight=False), self._readings)
            if left := tally["over budget"]:
                say(f"{count(left, 'endpoint')} put off, by the daily budget or by Retry-After.")
        discarded = f"; {tally['discarded']:,} discarded" if tally["discarded"] else ""
        say(f"Recorded in {spider.ledger_path}: {spider.progress()}{discarded}.")
        whole = not (stopped or discarded) if spider.once else stopped in BY_THE_OPERATOR
        spider.exit_code = Exit.DONE if whole else Exit.COULD_NOT_TELL
