"""`scrapy crawl cards`: which of these domains publish a server card?"""

import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from cardprobe.cards.discovery import discover
from cardprobe.config import values
from cardprobe.config.load import parse_value
from cardprobe.errors import InputError
from cardprobe.items import DomainItem
from cardprobe.spiders.run import RunSpider
from cardprobe.spiders.talking import Talk, TalkingSpider
from cardprobe.store.frames import SAMPLE_A
from cardprobe.store.lists import read_domains
from cardprobe.store.run import SCANNED, Run
from cardprobe.store.scan import Domain, ScanLog
from cardprobe.text import user_path

PIPELINES = {"cardprobe.pipelines.record.RecordDomain": 200}


class CardsSpider(TalkingSpider, RunSpider):
    name = "cards"
    arguments = ("domains", "sample", "seed")
    custom_settings = {
        "ITEM_PIPELINES": PIPELINES,
        "EXTENSIONS": {
            "cardprobe.extensions.progress.Progress": 100,
            "cardprobe.extensions.scan.WriteScan": 200,
        },
    }

    def prepare(self, folder: Path, **arguments: Any) -> None:
        domains, sample, seed = (arguments.get(name) for name in self.arguments)
        sample = None if sample is None else parse_value("sample", str(sample), values.positive)
        if seed is not None and sample is None:
            raise InputError("a seed is for drawing a sample; give the sample's size too")
        if domains is None and (sample or not Run.exists(folder)):
            raise InputError("give a domain list with -a domains=FILE")
        if domains and not (path := user_path(domains)).is_fifo():
            next(read_domains(path, lambda _: None))  # refuse a bad list before making a folder
        self.run = Run(folder, self.name)
        self.recorder = self._scan = scan = ScanLog(self.run.journal)
        with self.run.writing(), self.run.journal.transaction():
            if scan.description is None:
                _refuse_other_cards(folder, domains)
            if domains:
                scan.plan(path, sample, seed)
            self._total, self._left = (scan.description or {})["domains"], scan.left()
            self.config.require_contact(domain.name for domain in scan.unfinished())
        for url in scan.recently_answered():
            self.network.remember_answer(url)

    async def work(self) -> AsyncIterator[Any]:
        for line in self.earlier(map(json.loads, self._scan.finished_lines())):
            yield line
        for domain in self._scan.unfinished():
            yield await self.begin(look_at(domain))

    def progress(self) -> str:
        done = min(self._total, self._total - self._left + self.recorded)
        return f"{done:,} of {self._total:,} domains scanned"


def look_at(domain: Domain) -> Talk:
    return DomainItem(domain, (yield from discover(f"https://{domain.name}")))


def _refuse_other_cards(folder: Path, domains: object) -> None:
    if domains is None:
        raise InputError(f"{folder} holds no scan yet; give a domain list with -a domains=FILE")
    if (folder / SCANNED).exists() or any((folder / SAMPLE_A).glob("*")):
        raise InputError(f"{folder} already holds other cards; choose another run folder")
