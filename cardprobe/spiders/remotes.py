"""A stage of `cardprobe harvest`: one live probe of each remote, and of each card's endpoints."""

import sqlite3
import time
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

from cardprobe.jsontext import Json
from cardprobe.spiders.harvesting import PROGRESS, Errand, HarvestSpider
from cardprobe.spiders.probing import ProbingSpider
from cardprobe.store.census.wanted import harvested_remotes, not_probed_lately
from cardprobe.store.database import transaction
from cardprobe.store.monitor.watchlist import enter
from cardprobe.text import count
from cardprobe.urls import Target, in_turn


def targets_of(db: sqlite3.Connection, errand: Errand) -> dict[Target, list[str]]:
    """Each with the domains whose cards name it."""
    remotes = [] if errand.only_candidates else harvested_remotes(db, errand.names)
    targets: dict[Target, list[str]] = {target: [] for target in remotes}
    for candidate in errand.candidates:
        for target in candidate.targets:
            targets.setdefault(target, []).append(candidate.domain)
    return targets


class RemotesSpider(HarvestSpider, ProbingSpider):
    custom_settings = ProbingSpider.custom_settings | PROGRESS

    def __init__(self) -> None:
        super().__init__("remotes")  # with no name on the class, `scrapy crawl` won't offer it

    def prepare(self, **arguments: Any) -> None:
        super().prepare(**arguments)
        db = self.ledger.db
        self.set_up(None)
        self.opted_out_by_file()
        targets = targets_of(db, self.errand)
        stale = not_probed_lately(db, targets, time.time())
        due = [target for target in stale if not self.network.optouts.covers(target)]
        self.config.require_contact(target.host for target in due)
        with transaction(db):
            ids = {target: enter(db, target, domains) for target, domains in targets.items()}
        self._due = [(ids[target], target.host) for target in due]
        self._counts = self.report.probes = Counter(
            probed=0, fresh=len(targets) - len(stale), opted_out=len(stale) - len(due)
        )

    async def work(self) -> AsyncIterator[Any]:
        async for step in self.round(in_turn(self._due, lambda endpoint: endpoint[1])):
            yield step

    def record(self, outcome: Json) -> Json | None:
        if why := outcome["probed"].spoiled:
            self.report.fail(f"a probe was discarded: {why}")
        return super().record(outcome)

    def progress(self) -> str:
        return f"{self.tally['probes']:,} of {count(len(self._due), 'remote')} probed"

    def closed(self, reason: str) -> None:
        tally = self.tally
        self._counts.update(
            probed=tally["probes"], over_budget=tally["over budget"], discarded=tally["discarded"]
        )
        super().closed(reason)
