"""`cardprobe watch`: probes every endpoint of the ledger by its tier, or once."""

import time
from collections.abc import AsyncIterator
from typing import Any

from cardprobe.core.errors import InputError
from cardprobe.core.text import count, user_path
from cardprobe.core.urls import in_turn
from cardprobe.engine.config import values
from cardprobe.engine.config.load import parse_value
from cardprobe.engine.net.outages import WITNESSES_OF_A_MONITOR
from cardprobe.engine.terminal import say, warn
from cardprobe.monitor.schedule import parse_tier
from cardprobe.monitor.spiders.probing import ProbingSpider
from cardprobe.monitor.store.sources import read_endpoints
from cardprobe.monitor.store.vantages import check_name

_TICK = 1.0


class WatchSpider(ProbingSpider):
    name = "watch"
    arguments = ("endpoints", "harvested", "tier", "once", "vantage", "json")
    custom_settings = ProbingSpider.custom_settings | {
        "EXTENSIONS": {
            "cardprobe.engine.crawl.progress.Progress": 100,
            "cardprobe.monitor.extensions.watch.ShowWatch": 200,
            "cardprobe.monitor.extensions.webhook.Webhook": 300,
            "cardprobe.alerts.extension.Alerts": 400,
        },
    }

    def prepare(self, **arguments: Any) -> None:
        self.once, self.as_json, harvested = (
            parse_value(name, str(arguments.get(name, False)), values.switch)
            for name in ("once", "json", "harvested")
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
        path = user_path(source) if source else None
        endpoints = read_endpoints(path, self.ledger_path, harvested=harvested)
        nothing = InputError(f"{self.ledger_path} has nothing to watch; give a FILE of URLs")
        if not (endpoints or self.ledger_path.exists()):
            raise nothing
        self.open_ledger()
        self.hold_lock("watch", "; `watch FILE --add` gives it more endpoints")
        self.set_up(vantage)
        added = self.watchlist.add(endpoints, tier)
        if not (watched := self.watchlist.count()):
            raise nothing
        say(f"Watching {count(watched, 'endpoint')}" + (f", {added:,} new." if added else "."))
        if not self.config.control_url and self.watchlist.hosts() < WITNESSES_OF_A_MONITOR:
            warn(
                "with so few hosts, an outage of this machine would read as theirs; "
                "set CARDPROBE_CONTROL_URL to an https URL that is known to be up"
            )

    async def work(self) -> AsyncIterator[Any]:
        if self.once:
            everything = self.watchlist.everything(self.opted_out_by_file())
            async for step in self.round(in_turn(everything, lambda endpoint: endpoint[1])):
                yield step
        while not self.once:
            await self.network.outage_detector.until_up()
            _, rate = self.watchlist.load()
            due = self.watchlist.due(time.time(), self.opted_out_by_file())
            async for step in self.round(self.queue.next_up(due, rate * _TICK)):
                yield step
            await self.network.limiter.sleep(_TICK)
