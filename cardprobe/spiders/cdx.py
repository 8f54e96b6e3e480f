"""`scrapy crawl cdx`: when the Internet Archive first captured each card.

There is one request at a time, so a pause here stops all traffic to the Archive.
"""

import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from cardprobe import cdx
from cardprobe.items import CaptureItem
from cardprobe.jsontext import Json
from cardprobe.net.handler import AskRequest, send
from cardprobe.net.network import Manners
from cardprobe.rule.archive import Unknown, archived_urls, capture_line
from cardprobe.rule.card import SavedCard
from cardprobe.spiders.run import RunSpider
from cardprobe.store.captures import CaptureLog
from cardprobe.store.card_sources import adopt_main_frame, open_cards_argument
from cardprobe.store.run import Run
from cardprobe.text import duration

# The Archive's firewall block looks like no answer, and grows longer if we keep knocking.
_MAX_UNANSWERED_IN_A_ROW = 3


class CdxSpider(RunSpider):
    name = "cdx"
    manners = Manners.SEALED
    arguments = ("cards",)
    custom_settings = {
        "DOWNLOADER_MIDDLEWARES": {"cardprobe.middlewares.optout.OptOut": 100},
        "ITEM_PIPELINES": {"cardprobe.pipelines.record.RecordCapture": 200},
        "EXTENSIONS": {
            "cardprobe.extensions.progress.Progress": 100,
            "cardprobe.extensions.captures.WriteCaptures": 200,
        },
    }

    def prepare(self, folder: Path, **arguments: Any) -> None:
        cards = open_cards_argument(arguments.get("cards"), own=folder)
        self.run = Run(folder, self.name)
        journal = self.run.journal
        with self.run.writing():
            with journal.transaction():
                self._frame = adopt_main_frame(self.run, cards)
                journal.set_fact("archive_cutoff", self.config.archive_cutoff)
            self._frame.copy_into(self.run)
        self.recorder = captures = CaptureLog(journal)
        self._known = captures.known()
        self._total = len(self._frame.digests())
        self._not_before = journal.fact("archive_not_before", 0.0)

    async def work(self) -> AsyncIterator[Any]:
        for line in self.earlier(self._known.values()):
            yield line
        unanswered = 0
        for card in self._frame.cards():
            if card.domain in self._known:
                continue
            if unanswered == _MAX_UNANSWERED_IN_A_ROW:
                self.network.flow.halt("the Archive can't be reached")
            await self.network.flow.admit()
            found = await self._first_captures(card)
            unanswered = unanswered + 1 if found["reason"] == Unknown.NO_ANSWER else 0
            yield CaptureItem(found)

    def progress(self) -> str:
        done = len(self._known) + self.recorded
        line = f"{done:,} of {self._total:,} domains looked up in the Archive"
        if (left := self._not_before - time.time()) > self.config.cdx_delay + 1:
            line += f", pausing for {duration(left)}"
        return line

    async def _first_captures(self, card: SavedCard) -> Json:
        first, non_html, unknown = [], [], None
        for url in archived_urls(card):
            lookup = await self._look_up(url, non_html=False)
            if lookup.unknown:
                return capture_line(card, unknown=lookup.unknown)
            if lookup.row:
                first.append(lookup.row)
                if lookup.row["mimetype"] == cdx.HTML:
                    lookup = await self._look_up(url, non_html=True)
            unknown = unknown or lookup.unknown
            if lookup.row:
                non_html.append(lookup.row)
        return capture_line(card, first, () if unknown else non_html, unknown)

    async def _look_up(self, url: str, *, non_html: bool) -> cdx.Lookup:
        config = self.config
        ask = cdx.first_capture_query(
            config.cdx_url, url, non_html=non_html, timeout=config.cdx_timeout
        )
        for tries in range(1, cdx.RETRIES + 2):
            await self.network.flow.sleep(self._not_before - time.time())
            reply = await send(self.crawler, AskRequest(ask))
            self._not_before = time.time() + cdx.pause_after(reply, tries, config.cdx_delay)
            # In the journal, so that starting again does not cut a pause short.
            self.run.journal.set_fact("archive_not_before", self._not_before)
            lookup = cdx.read_lookup(reply)
            if lookup.unknown not in cdx.WORTH_ASKING_AGAIN:
                break
        return lookup
