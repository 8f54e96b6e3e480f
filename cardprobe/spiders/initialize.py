"""`scrapy crawl initialize`: the sealed study. Saved cards in, verdict out.

This spider seals the run, checks itself and sends the first asks. Then:
  pipelines/classify.py and record.py   class each reply and put it in the journal,
  middlewares/retry.py                  asks each NOTHING again after the delay,
  extensions/verdict.py                 writes and prints the verdict.
"""

import json
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from cardprobe.config import values
from cardprobe.config.load import parse_value
from cardprobe.items import ReplyItem
from cardprobe.middlewares.own_faults import ask_discounted
from cardprobe.net.handler import AskRequest, ReplyResponse
from cardprobe.net.network import Manners
from cardprobe.rule.estimate import MIN_TESTABLE
from cardprobe.rule.request import initialize
from cardprobe.spiders.run import RunSpider
from cardprobe.store.asks import AskLog, Pending
from cardprobe.store.card_sources import open_cards_argument
from cardprobe.store.run import STORAGE_ERRORS, Run
from cardprobe.store.sealing import seal_run
from cardprobe.text import duration

PIPELINES = {
    "cardprobe.pipelines.classify.ClassifyReply": 100,
    "cardprobe.pipelines.record.RecordReply": 200,
}


class InitializeSpider(RunSpider):
    name = "initialize"
    manners = Manners.SEALED
    arguments = ("cards", "cards_b", "valid_only")
    custom_settings = {
        "ITEM_PIPELINES": PIPELINES,
        "SPIDER_MIDDLEWARES": {"cardprobe.middlewares.retry.DelayedRetry": 100},
        "EXTENSIONS": {
            "cardprobe.extensions.progress.Progress": 100,
            "cardprobe.extensions.verdict.WriteVerdict": 200,
        },
    }

    waiting_until = 0.0

    def prepare(self, folder: Path, **arguments: Any) -> None:
        valid_only = arguments.get("valid_only")
        if valid_only is not None:
            valid_only = parse_value("valid_only", str(valid_only), values.switch)
        cards = open_cards_argument(arguments.get("cards"), folder, valid_only=bool(valid_only))
        cards_b = open_cards_argument(arguments.get("cards_b"))
        self.run = Run(folder, self.name)
        with self.run.writing():
            seal_run(self.run, self.config, cards, cards_b, valid_only)
        self.recorder = self.asks = AskLog(self.run.journal)
        if self.asks.domains_with_a_url() >= MIN_TESTABLE:
            # A verdict is at stake, and must not rest on a network that nothing vouches for.
            self.network.uplink.silent_hosts_to_blame_us = 1
        for url in self.asks.recently_answered():
            self.network.remember_answer(url)
        self.crawler.signals.connect(self._count_discounted, ask_discounted)

    async def work(self) -> AsyncIterator[Any]:
        for line in self.earlier(map(json.loads, self.asks.lines())):
            yield line
        await self.check_self()
        for pending in self.asks.first_asks():
            await self.network.flow.admit()
            yield self.request_for(pending)

    async def check_self(self) -> None:
        """V2. When it fails, the flow halts before any outside host is contacted."""
        from cardprobe.testbed.selfcheck import self_check  # which subclasses this spider

        if self.asks.conduct().self_check["passed"] and not self.asks.unfinished_urls():
            return  # nothing more will be asked, so the check that covered the asks stands
        self.run.journal.set_fact("self_check", await self_check(self.settings, self.network.flow))

    def request_for(self, pending: Pending) -> AskRequest:
        return self.request(initialize(pending.url), self.parse_reply, asked=pending)

    def parse_reply(self, response: ReplyResponse, asked: Pending) -> ReplyItem:
        return ReplyItem(asked, response.reply)

    def progress(self) -> str:
        states = self.asks.states()
        line = f"{states['done'] + states['opted_out']:,} of {states.total():,} URLs finished"
        if states["waiting"]:
            line += f", {states['waiting']:,} to be asked again"
        if (left := self.waiting_until - time.time()) >= 1:
            line += f" in {duration(left)}"
        return line

    def _count_discounted(self) -> None:
        try:
            self.asks.record_discounted()
        except STORAGE_ERRORS as error:
            self.halt_on_storage(error)
