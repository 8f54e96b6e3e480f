"""Hands each item's outcome to the spider to keep, which ends its job, and passes on its line.

A run's outcome is plain JSON with all that the journal needs, so that a worker can report it.
A probe of the monitor never leaves its process, and is handed over as it is.
"""

from abc import ABC, abstractmethod
from typing import Any, Generic, Self, TypeVar

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from cardprobe.cards.scan import scan_line
from cardprobe.items import CaptureItem, DomainItem, EarlierLine, EndpointItem, ProbeItem, ReplyItem
from cardprobe.jsontext import Json
from cardprobe.rule.record import reply_line
from cardprobe.spiders.base import NetworkSpider, spider_of
from cardprobe.wire import Failure

Item = TypeVar("Item")

_TIMESTAMP_GRAIN = 0.001


class Record(ABC, Generic[Item]):
    def __init__(self, spider: NetworkSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(spider_of(crawler))

    def process_item(self, item: Any) -> Json:
        if isinstance(item, EarlierLine):
            return item
        line = self.spider.keep(self.outcome(item))
        self.spider.network.flow.finish()
        if line is None:
            raise DropItem("nothing for the feed", log_level="DEBUG")
        return line

    @abstractmethod
    def outcome(self, item: Item) -> Json: ...


class RecordReply(Record[ReplyItem]):
    def outcome(self, item: ReplyItem) -> Json:
        fields = ItemAdapter(item)
        asked, reply = fields["asked"], fields["reply"]
        if reply.failure in (Failure.OPTED_OUT, Failure.ROBOTS):
            return {"id": asked.id, "opted_out": True}
        if reply.failure in (Failure.LOCAL_FAULT, Failure.NO_IPV6):
            return {"id": asked.id, "fault": reply.detail}
        line = reply_line(asked.url, asked.domains, asked.attempt, reply, fields["classed"])
        due = reply.ended + self.spider.config.retry_seconds + _TIMESTAMP_GRAIN
        return {"id": asked.id, "line": line, "due": None if line["final"] else due}


class RecordEndpoint(Record[EndpointItem]):
    def outcome(self, item: EndpointItem) -> Json:
        # A fault of ours at any step leaves the reading in doubt, so the next run asks again.
        faulty = any(exchange.reply.failure == Failure.LOCAL_FAULT for exchange in item.exchanges)
        return {"id": item.endpoint.id, "line": item.line, "finished": not faulty}


class RecordProbe(Record[ProbeItem]):
    def outcome(self, item: ProbeItem) -> Json:
        return {"job": item.job, "probed": item.probed, "requests": item.requests}


class RecordDomain(Record[DomainItem]):
    def outcome(self, item: DomainItem) -> Json:
        line = scan_line(item.domain.name, item.domain.rank, item.discovery)
        faulty = any(fetched.outcome == Failure.LOCAL_FAULT for fetched in item.discovery.fetches)
        return {"id": item.domain.id, "line": line, "finished": not faulty}


class RecordCapture(Record[CaptureItem]):
    def outcome(self, item: CaptureItem) -> Json:
        return {"line": item.line}
