"""The live probe of `status`, for endpoints of the ledger."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from typing import Any

from scrapy.utils.misc import load_object

from cardprobe.core.conversation import Conversation
from cardprobe.core.http import NETWORK_FAILURES
from cardprobe.core.jsontext import Json
from cardprobe.core.text import count
from cardprobe.core.urls import parse_url
from cardprobe.engine.crawl.conversation_spider import ConversationSpider
from cardprobe.engine.crawl.ledger_spider import LedgerSpider
from cardprobe.engine.net.policy import CrawlPolicy
from cardprobe.engine.net.session import HostSession
from cardprobe.engine.storage.erasure import forget_covered
from cardprobe.engine.storage.host_rules import StoredRobots
from cardprobe.monitor.pipelines import ProbeItem
from cardprobe.monitor.probe import ProbeJob, probe
from cardprobe.monitor.schedule import ProbeQueue
from cardprobe.monitor.store.history import History
from cardprobe.monitor.store.vantages import own_vantage
from cardprobe.monitor.store.watchlist import Watchlist
from cardprobe.protocol.reading import unprobed_line
from cardprobe.protocol.states import Reason

probe_recorded = object()
"""A signal, with `line` and `events`."""
probe_discarded = object()
"""A signal, with `why`."""

_RETRY_SECONDS = 300
_OFFLINE_SECONDS = 60.0
_OFFLINE_SECONDS_OF_ONE_ROUND = 5.0


class ProbingSpider(ConversationSpider, LedgerSpider):
    custom_settings = {"ITEM_PIPELINES": {"cardprobe.monitor.pipelines.RecordProbe": 100}}

    once = True

    def take_arguments(self, arguments: dict[str, Any]) -> None:
        # Scrapy builds extensions after the spider, too late to refuse with the ledger untouched.
        for extension in map(load_object, self.settings.getdict("EXTENSIONS")):
            if hasattr(extension, "check"):
                extension.check(self.config)
        super().take_arguments(arguments)

    def set_up(self, vantage: str | None) -> None:
        db = self.ledger.db
        self.watchlist, self.queue = Watchlist(db), ProbeQueue()
        webhook = bool(self.config.webhook_url)
        self._history = History(db, own_vantage(db, vantage), has_webhook=webhook, rounds=self.once)
        self.tally: Counter[str] = Counter()
        self.file_optouts: frozenset[str] = frozenset()
        """As `opted_out_by_file` last read them. Any thread may read this."""
        self.policy = CrawlPolicy(
            monitors=True,
            endless=not self.once,
            offline_seconds=_OFFLINE_SECONDS_OF_ONE_ROUND if self.once else _OFFLINE_SECONDS,
            known_up=tuple(self.watchlist.recently_answered()),
            stored_robots=StoredRobots(db),
        )

    async def round(self, endpoints: Iterable[tuple[int, str]]) -> AsyncIterator[Any]:
        """Probes these endpoints, given as ids and hosts, if their budgets allow."""
        for endpoint, host in endpoints:
            if job := self.watchlist.take(endpoint, time.time()):
                self.queue.begin(endpoint, host)
                session = HostSession(notes_hosts=True)
                yield await self.begin(self._probe(job, session), session)
            else:
                self.tally["over budget"] += 1
                self.network.note("pause", "put_off", f"{host}: the daily budget, or Retry-After")

    def opted_out_by_file(self) -> frozenset[str]:
        """Returns the opt-out file's entries, and erases the history of any that are new."""
        entries = self.optouts.in_file()
        if entries != self.file_optouts:
            forget_covered(self.ledger.db, entries)
            self.file_optouts = entries
        return entries

    def record(self, outcome: Json) -> Json | None:
        job, probed = outcome["job"], outcome["probed"]
        self.queue.end(job.id)
        send = self.crawler.signals.send_catch_log
        if why := probed.discard_reason:
            self.watchlist.put_off(job.id, time.time() + _RETRY_SECONDS)
            self.tally["discarded"] += 1
            self.network.note("discard", "probe", f"{job.host}: {why}")
            send(probe_discarded, why=why)
            return None
        if self.optouts.covers(target := parse_url(job.url)):  # since the probe began
            probed = replace(probed, line=unprobed_line(job.url, [], Reason.OPTED_OUT))
        events = self._history.record(job.id, probed, outcome["requests"], time.time())
        if probed.line["reason"] in NETWORK_FAILURES:
            self.network.controls.dismiss(target)
        self.tally["probes"] += 1
        self.tally["events"] += len(events)
        send(probe_recorded, line=probed.line, events=events)
        return dict(probed.line)

    def progress(self) -> str:
        return f"{count(self.tally['probes'], 'probe')}, {count(self.tally['events'], 'event')}"

    def _probe(self, job: ProbeJob, session: HostSession) -> Conversation[Any]:
        outages = self.network.outage_detector.outages
        probed = yield from probe(job)
        # A session may have lapsed during an outage, so what came after it is no fair reading.
        if self.network.outage_detector.outages != outages:
            probed = replace(probed, discard_reason="the network dropped")
        return ProbeItem(job, probed, session.requests)
