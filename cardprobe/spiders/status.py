"""`scrapy crawl status`: the live probe. What does a good client meet at each endpoint today?"""

import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from cardprobe.errors import InputError
from cardprobe.items import EndpointItem
from cardprobe.protocol.conversation import converse
from cardprobe.spiders.run import RunSpider
from cardprobe.spiders.talking import Talk, TalkingSpider
from cardprobe.store.card_sources import adopt_main_frame, open_cards_argument
from cardprobe.store.endpoints import Endpoint, EndpointLog, endpoints_of_cards, endpoints_of_list
from cardprobe.store.run import Run
from cardprobe.text import user_path
from cardprobe.urls import host_of

PIPELINES = {
    "cardprobe.pipelines.classify.ReadEndpoint": 100,
    "cardprobe.pipelines.record.RecordEndpoint": 200,
}


class StatusSpider(TalkingSpider, RunSpider):
    name = "status"
    arguments = ("urls", "cards")
    custom_settings = {
        "ITEM_PIPELINES": PIPELINES,
        "EXTENSIONS": {
            "cardprobe.extensions.progress.Progress": 100,
            "cardprobe.extensions.endpoints.WriteEndpoints": 200,
        },
    }

    def prepare(self, folder: Path, **arguments: Any) -> None:
        urls, cards = arguments.get("urls"), arguments.get("cards")
        if urls and cards:
            raise InputError("give -a urls=FILE or -a cards=PATH, not both")
        if not (urls or cards or Run.exists(folder)):
            raise InputError(f"{folder} holds no run yet; give -a urls=FILE or -a cards=PATH")
        endpoints = endpoints_of_list(user_path(urls)) if urls else None
        source = open_cards_argument(cards)
        self.run = Run(folder, self.name)
        self.recorder = self._endpoints = log = EndpointLog(self.run.journal)
        with self.run.writing(), self.run.journal.transaction():
            if endpoints is None and (source or not log.is_planned):
                endpoints = endpoints_of_cards(adopt_main_frame(self.run, source).cards())
                self.run.journal.set_fact("endpoints are the frame's", True)
            if endpoints is not None:
                log.plan(endpoints, folder)
            log.forget(self.network.optouts.covers)
            self.config.require_contact(host_of(endpoint.url) for endpoint in log.unfinished())
        for url in log.recently_answered():
            self.network.remember_answer(url)

    async def work(self) -> AsyncIterator[Any]:
        for line in self.earlier(map(json.loads, self._endpoints.finished_lines())):
            yield line
        for endpoint in self._endpoints.unfinished():
            yield await self.begin(probe(endpoint))

    def progress(self) -> str:
        done, total = self._endpoints.counts()
        return f"{done:,} of {total:,} endpoints probed"


def probe(endpoint: Endpoint) -> Talk:
    return EndpointItem(endpoint, (yield from converse(endpoint.url)))
