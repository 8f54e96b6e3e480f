"""The live probe of `status`, for endpoints of the ledger."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from typing import Any

from cardprobe.items import ProbeItem
from cardprobe.jsontext import Json
from cardprobe.monitor.probe import Job, probe
from cardprobe.monitor.rota import Rota
from cardprobe.net.visit import Visit
from cardprobe.protocol.reading import unasked_line
from cardprobe.protocol.states import Reason
from cardprobe.spiders.ledger import LedgerSpider
from cardprobe.spiders.talking import Talk, TalkingSpider
from cardprobe.store.census.brands import read_brands
from cardprobe.store.census.ranking import rank_some
from cardprobe.store.monitor.forgetting import forget_covered
from cardprobe.store.monitor.history import History
from cardprobe.store.monitor.manners import KeptRobots
from cardprobe.store.monitor.vantages import own_vantage
from cardprobe.store.monitor.watchlist import Watchlist
from cardprobe.text import count
from cardprobe.urls import parse_url
from cardprobe.wire import NETWORK_FAILURES

probe_recorded = object()
"""A signal, with `line` and `events`."""
probe_discarded = object()
"""A signal, with `why`."""

_RETRY_SECONDS = 300
_PATIENCE = 60.0
_PATIENCE_OF_ONE_ROUND = 5.0


class ProbingSpider(TalkingSpider, LedgerSpider):
    custom_settings = {"ITEM_PIPELINES": {"cardprobe.pipelines.record.RecordProbe": 100}}

    once = True

    def set_up(self, vantage: str | None) -> None:
        db, uplink = self.ledger.db, self.network.uplink
        self.watchlist, self.rota = Watchlist(db), Rota()
        webhook = bool(self.config.webhook_url)
        self._history = History(db, own_vantage(db, vantage), has_webhook=webhook, rounds=self.once)
        self.network.kept_robots = KeptRobots(db)
        self.tally: Counter[str] = Counter()
        self._brands = read_brands(self.config.brands_file)
        self._purged: frozenset[str] = frozenset()
        patience = self.config.offline_seconds
        if patience is None:
            patience = _PATIENCE_OF_ONE_ROUND if self.once else _PATIENCE
        uplink.keep_watch(patience, for_good=not self.once)
        self.network.optouts.follows_removals = True
        for url in self.watchlist.recently_answered():
            self.network.remember_answer(url)

    async def round(self, endpoints: Iterable[tuple[int, str]]) -> AsyncIterator[Any]:
        """Of ids and hosts."""
        for endpoint, host in endpoints:
            if job := self.watchlist.take(endpoint, time.time()):
                self.rota.begin(endpoint, host)
                visit = Visit()
                yield await self.begin(self._probe(job, visit), visit)
            else:
                self.tally["over budget"] += 1

    def opted_out_by_file(self) -> frozenset[str]:
        """Their history goes here. That of the ledger's own entries went as they were added."""
        entries = self.network.optouts.in_file()
        if entries != self._purged:
            forget_covered(self.ledger.db, entries)
            self._purged = entries
        return entries

    def record(self, outcome: Json) -> Json | None:
        job, probed = outcome["job"], outcome["probed"]
        self.rota.end(job.id)
        send = self.crawler.signals.send_catch_log
        if why := probed.spoiled:
            self.watchlist.put_off(job.id, time.time() + _RETRY_SECONDS)
            self.tally["discarded"] += 1
            send(probe_discarded, why=why)
            return None
        if self.network.optouts.covers(target := parse_url(job.url)):  # since the probe began
            probed = replace(probed, line=unasked_line(job.url, [], Reason.OPTED_OUT))
        events = self._history.record(job.id, probed, outcome["requests"], time.time())
        if probed.line["reason"] in NETWORK_FAILURES:
            self.network.uplink.dismiss(target)
        rank_some(self.ledger.db, self._brands)  # life or death moves a server's trust
        self.tally["probes"] += 1
        self.tally["events"] += len(events)
        send(probe_recorded, line=probed.line, events=events)
        line: Json = probed.line
        return line

    def progress(self) -> str:
        return f"{count(self.tally['probes'], 'probe')}, {count(self.tally['events'], 'event')}"

    def _probe(self, job: Job, visit: Visit) -> Talk:
        outages = self.network.uplink.outages
        probed = yield from probe(job)
        # A session may have lapsed during an outage, so what came after it is no fair reading.
        if self.network.uplink.outages != outages:
            probed = replace(probed, spoiled="the network dropped")
        return ProbeItem(job, probed, visit.requests)
