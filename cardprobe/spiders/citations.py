"""A stage of `cardprobe harvest`: what the operator's lists cite."""

import time
from collections.abc import AsyncIterator
from typing import Any

from cardprobe.census.sources.asking import Unknown
from cardprobe.census.sources.citations import download
from cardprobe.net.service import Terms
from cardprobe.spiders.harvesting import ServiceSpider
from cardprobe.store.census.lists import cited_in_download
from cardprobe.store.census.records import put_citations
from cardprobe.text import count, timestamp

_TERMS = Terms("a list", at_once=1, gap=0, deadline=6)


class CitationsSpider(ServiceSpider):
    def __init__(self) -> None:
        super().__init__("citations")  # with no name on the class, `scrapy crawl` won't offer it

    async def work(self) -> AsyncIterator[Any]:
        for one in self.errand.lists:
            cited = one.cited
            try:
                if one.url:
                    cited = cited_in_download(await self.service(_TERMS).look_up(download(one.url)))
            except Unknown as unknown:
                self.report.fail(f"{one.source} keeps its old citations: {unknown}")
                continue
            put_citations(self.ledger.db, one.source, cited, timestamp(time.time()))
            self.report.citations[one.source] = len(cited)
            yield {"source": one.source, "citations": len(cited)}

    def progress(self) -> str:
        return f"{len(self.report.citations):,} of {count(len(self.errand.lists), 'list')}"
