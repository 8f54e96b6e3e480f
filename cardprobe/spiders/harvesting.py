"""What the census's spiders share. A command hands them an errand, and reads its report."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapy import signals

from cardprobe.census.sources.report import Report
from cardprobe.config import values
from cardprobe.config.load import parse_value
from cardprobe.errors import Exit
from cardprobe.feeds import takes_stdout
from cardprobe.jsontext import Json
from cardprobe.net.failures import Failed
from cardprobe.net.handler import AskRequest, send
from cardprobe.net.service import HURRIED, PATIENT, Service, Terms
from cardprobe.net.visit import Visit
from cardprobe.spiders.ledger import LedgerSpider
from cardprobe.store.census.candidates import Candidate
from cardprobe.store.census.lists import CitingList
from cardprobe.store.census.wanted import Names
from cardprobe.terminal import HOW_TO_GO_ON, fail, say
from cardprobe.text import printable
from cardprobe.wire import Ask, Reply

PROGRESS = {"EXTENSIONS": {"cardprobe.extensions.progress.Progress": 100}}


@dataclass(frozen=True)
class Errand:
    names: Names = None
    """With names, a person is waiting: nothing is shown, and no rate limit is waited for long."""
    refresh: bool = False
    lists: Sequence[CitingList] = ()
    candidates: Sequence[Candidate] = ()
    only_candidates: bool = False
    report: Report = field(default_factory=Report)


def exit_code_of(report: Report) -> Exit:
    for why in report.failures:
        fail(why)
    if report.failures:
        say(HOW_TO_GO_ON)
    return Exit.COULD_NOT_TELL if report.failures else Exit.DONE


class HarvestSpider(LedgerSpider):
    errand: Errand

    def take_arguments(self, arguments: dict[str, Any]) -> None:
        self._alone = not isinstance(arguments.get("errand"), Errand)
        if not self._alone:
            self.errand = arguments.pop("errand")
        super().take_arguments(arguments)

    def prepare(self, **arguments: Any) -> None:
        if self._alone:
            refresh = parse_value("refresh", str(arguments.get("refresh", False)), values.switch)
            self.errand = Errand(refresh=refresh)
        self.report, self.quiet = self.errand.report, self.errand.names is not None
        self.open_ledger()
        if self._alone:
            self.hold_lock("harvest")

    def halt_on_bug(self, error: Exception) -> None:
        """For a task of our own, whose error Scrapy never sees."""
        self.logger.error("A stage failed inside cardprobe", exc_info=error)
        self.network.flow.halt(f"an error inside cardprobe: {error!r}")

    def closed(self, reason: str) -> None:
        if why := self.ended_early(reason):
            self.report.fail(why)
        if self._alone:
            out = sys.stderr if takes_stdout(self.settings) else sys.stdout
            for line in self.report.lines():
                print(printable(line), file=out, flush=True)
            self.exit_code = exit_code_of(self.report)


class ServiceSpider(HarvestSpider):
    """It calls APIs that the operator named, to which robots.txt and DNS opt-outs don't speak."""

    custom_settings = PROGRESS | {
        "DOWNLOADER_MIDDLEWARES": {"cardprobe.middlewares.optout.OptOut": 100}
    }

    def service(self, terms: Terms) -> Service:
        service = Service(terms, HURRIED if self.quiet else PATIENT, self.network, self._send)
        self.crawler.signals.connect(service.hang_up, signals.spider_closed, weak=False)
        return service

    def for_feed(self, lines: list[Json]) -> list[Json]:
        """Each item costs a turn of the loop, which is wasted if nobody reads it."""
        return lines if self.settings.getdict("FEEDS") else []

    async def _send(self, ask: Ask, visit: Visit) -> Reply:
        request = AskRequest(ask, visit)
        if request.target and not self.network.optouts.covers(request.target):
            try:
                request.route = await self.network.client.route(ask, visit)
            except Failed as failed:
                return request.refused(failed.failure).reply
        return await send(self.crawler, request)
