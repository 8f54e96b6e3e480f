"""`cardprobe watch`: probes every endpoint of the ledger by its tier, or once."""

import time
from collections.abc import AsyncIterator, Collection
from typing import Any

from cardprobe.core.errors import InputError
from cardprobe.core.jsontext import Json
from cardprobe.core.text import count, user_path
from cardprobe.core.urls import in_turn
from cardprobe.engine.config import values
from cardprobe.engine.config.load import parse_value
from cardprobe.engine.net.outages import WITNESSES_OF_A_MONITOR
from cardprobe.engine.terminal import say, warn
from cardprobe.monitor.notice import contact_warning
from cardprobe.monitor.schedule import TICK, parse_tier, turn_of
from cardprobe.monitor.spiders.probing import ProbingSpider
from cardprobe.monitor.store.editing import add_to_list, warn_of_crowding
from cardprobe.monitor.store.following import Follower, take_unreported
from cardprobe.monitor.store.last_probe import note_probe
from cardprobe.monitor.store.retirement import count_retired
from cardprobe.monitor.store.sources import read_endpoints, require_harvest
from cardprobe.monitor.store.vantages import check_name

harvest_events = object()
"""A signal, with the `events` that a harvest made."""


class WatchSpider(ProbingSpider):
    name = "watch"
    arguments = ("endpoints", "harvested", "wait", "tier", "once", "vantage", "json")
    custom_settings = ProbingSpider.custom_settings | {
        "EXTENSIONS": {
            "cardprobe.engine.crawl.progress.Progress": 100,
            "cardprobe.monitor.extensions.watch.ShowWatch": 200,
            "cardprobe.monitor.extensions.webhook.Webhook": 300,
            "cardprobe.alerts.extension.Alerts": 400,
        },
    }

    def prepare(self, **arguments: Any) -> None:
        self.once, self.as_json, harvested, wait = (
            parse_value(name, str(arguments.get(name, False)), values.switch)
            for name in ("once", "json", "harvested", "wait")
        )
        source, tier, vantage = map(arguments.get, ("endpoints", "tier", "vantage"))
        tier = parse_tier(tier)
        if not self.config.contact:
            raise InputError(
                "watch comes back to each host day after day, so set CARDPROBE_CONTACT to a URL "
                "or e-mail address where their owners can reach you"
            )
        if tier and not (source or harvested):
            raise InputError("a tier is for the endpoints of a FILE; name one")
        vantage = None if vantage is None else check_name(vantage)
        endpoints = read_endpoints(user_path(source)) if source else {}
        follows = harvested and not self.once
        if wait and not follows:
            raise InputError("--wait goes with --harvested, and not with --once")
        if harvested and not wait:
            require_harvest(self.ledger_path)
        nothing = InputError(f"{self.ledger_path} has nothing to watch; give a FILE of URLs")
        if not (endpoints or follows or self.ledger_path.exists()):
            raise nothing
        self.open_ledger()
        self.hold_lock("watch", "; `watch FILE --add` gives it more endpoints")
        self.set_up(vantage)
        if warning := contact_warning(self.config, self.config.base_url):
            warn(warning)
        db = self.ledger.db
        self._follower = Follower(db, tier) if follows else None
        added, hosts = add_to_list(db, endpoints, tier, harvested=harvested)
        if self.watchlist.count() or count_retired(db):
            self._describe_list(added, hosts)
        elif follows:
            say(f"Waiting for `cardprobe harvest` to bring remotes to {self.ledger_path}.")
        else:
            raise nothing

    def record(self, outcome: Json) -> Json | None:
        job = outcome["job"]
        if line := super().record(outcome):
            turn = turn_of(line["exchanges"], job.host, job.began, self.config.host_delay)
            self.watchlist.note_turn(job.id, turn)
            note_probe(self.ledger.db, time.time())
        return line

    def _describe_list(self, added: int, hosts: Collection[str]) -> None:
        watched = count(self.watchlist.count(), "endpoint")
        say(f"Watching {watched}" + (f", {added:,} new." if added else "."))
        warn_of_crowding(self.ledger.db, hosts, self.config.host_delay)
        if not self.config.control_url and self.watchlist.hosts() < WITNESSES_OF_A_MONITOR:
            warn(
                "with so few hosts, an outage of this machine would read as theirs; "
                "set CARDPROBE_CONTROL_URL to an https URL that is known to be up"
            )

    async def work(self) -> AsyncIterator[Any]:
        if self.once:
            while self._report_harvest():
                pass
            everything = self.watchlist.everything(self.opted_out_by_file())
            async for step in self.round(in_turn(everything, lambda endpoint: endpoint[1])):
                yield step
        while not self.once:
            await self.network.outage_detector.until_up()
            self._report_harvest()
            if self._follower and (hosts := self._follower.step()):
                self._describe_list(len(hosts), set(hosts))
            _, rate = self.watchlist.load()
            due = self.watchlist.due(time.time(), self.opted_out_by_file())
            async for step in self.round(self.queue.next_up(due, rate * TICK)):
                yield step
            await self.network.limiter.sleep(TICK)

    def _report_harvest(self) -> bool:
        """Passes on some of the events that harvests have left. Returns whether there were any."""
        webhook = bool(self.config.webhook_url)
        events = take_unreported(self.ledger.db, self.opted_out_by_file(), for_webhook=webhook)
        if events:
            self.tally["events"] += len(events)
            self.crawler.signals.send_catch_log(harvest_events, events=events)
        return events is not None
