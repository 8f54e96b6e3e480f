"""The item and pipeline of a probe."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cardprobe.core.jsontext import Json
from cardprobe.engine.crawl.ledger_spider import LedgerSpider
from cardprobe.engine.crawl.record import Record
from cardprobe.engine.storage.database import STORAGE_ERRORS
from cardprobe.monitor.probe import ProbeJob, ProbeResult
from cardprobe.monitor.store.last_probe import note_probe


@dataclass(slots=True)
class ProbeItem:
    job: ProbeJob
    probed: ProbeResult
    requests: int


class RecordProbe(Record[ProbeItem]):
    def process_item(self, item: Any) -> Json:
        line = super().process_item(item)  # raises if the probe is discarded
        if isinstance(self.spider, LedgerSpider) and self.spider.name == "watch":
            with suppress(*STORAGE_ERRORS):  # the next probe meets the same fault, and reports it
                note_probe(self.spider.ledger.db, time.time())
        return line

    def outcome(self, item: ProbeItem) -> Json:
        return {"job": item.job, "probed": item.probed, "requests": item.requests}
