"""Puts each item in the journal, which ends its job, and passes its line on to the feeds."""

from abc import ABC, abstractmethod
from typing import Any, Generic, Self, TypeVar

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from cardprobe.cards.scan import scan_line
from cardprobe.items import CaptureItem, DomainItem, EarlierLine, EndpointItem, ReplyItem
from cardprobe.jsontext import Json
from cardprobe.rule.record import reply_line
from cardprobe.spiders.base import RunSpider, spider_of
from cardprobe.store.asks import AskLog
from cardprobe.store.captures import CaptureLog
from cardprobe.store.endpoints import EndpointLog
from cardprobe.store.run import STORAGE_ERRORS
from cardprobe.store.scan import ScanLog
from cardprobe.wire import Failure

Item = TypeVar("Item")

_TIMESTAMP_GRAIN = 0.001


class Record(ABC, Generic[Item]):
    def __init__(self, spider: RunSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(spider_of(crawler))

    def process_item(self, item: Any) -> Json:
        if isinstance(item, EarlierLine):
            return item
        flow = self.spider.network.flow
        try:
            line = self.record(item)
        except STORAGE_ERRORS as error:
            flow.halt(self.spider.run.cannot_write(error))
            line = None
        flow.finish()
        if line is None:
            raise DropItem("nothing for the feed", log_level="DEBUG")
        return line

    @abstractmethod
    def record(self, item: Item) -> Json | None: ...


class RecordReply(Record[ReplyItem]):
    def record(self, item: ReplyItem) -> Json | None:
        fields, log = ItemAdapter(item), AskLog(self.spider.run.journal)
        asked, reply = fields["asked"], fields["reply"]
        if reply.failure in (Failure.OPTED_OUT, Failure.ROBOTS):
            log.record_opt_out(asked.id)
            return None
        if reply.failure in (Failure.LOCAL_FAULT, Failure.NO_IPV6):
            log.record_fault(asked.id, reply.detail)
            return None
        line = reply_line(asked.url, asked.domains, asked.attempt, reply, fields["classed"])
        due = reply.ended + self.spider.config.retry_seconds + _TIMESTAMP_GRAIN
        log.record(asked.id, line, None if line["final"] else due)
        return line


class RecordEndpoint(Record[EndpointItem]):
    def record(self, item: EndpointItem) -> Json | None:
        fields = ItemAdapter(item)
        # A fault of ours at any step leaves the reading in doubt, so the next run asks again.
        faulty = any(exchange.reply.failure == Failure.LOCAL_FAULT for exchange in item.exchanges)
        line: Json = fields["line"]
        EndpointLog(self.spider.run.journal).record(fields["endpoint"], line, finished=not faulty)
        return line


class RecordDomain(Record[DomainItem]):
    def record(self, item: DomainItem) -> Json:
        line = scan_line(item.domain.name, item.domain.rank, item.discovery)
        faulty = any(fetched.outcome == Failure.LOCAL_FAULT for fetched in item.discovery.fetches)
        ScanLog(self.spider.run.journal).record(item.domain, line, finished=not faulty)
        return line


class RecordCapture(Record[CaptureItem]):
    def record(self, item: CaptureItem) -> Json:
        CaptureLog(self.spider.run.journal).record(item.line)
        return item.line
