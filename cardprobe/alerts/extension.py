"""Runs a courier for each destination beside `watch`, each on a thread of its own."""

import asyncio
import threading
import time
from contextlib import closing
from typing import TYPE_CHECKING, Self, cast

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from cardprobe.alerts import store
from cardprobe.alerts.model import Rules
from cardprobe.core.errors import Exit, InputError, did_you_mean
from cardprobe.core.text import count
from cardprobe.engine.config import Config
from cardprobe.engine.storage.database import STORAGE_ERRORS
from cardprobe.engine.storage.ledger import Ledger
from cardprobe.engine.terminal import fail, say, warn
from cardprobe.monitor.events import KINDS
from cardprobe.monitor.spiders.probing import ProbingSpider

if TYPE_CHECKING:
    from cardprobe.alerts.courier import Courier
    from cardprobe.engine.net.destinations import Destination

_TICK = 1.0
_REST = 20  # times as long as the deciding took, so that it leaves the processor to the probes
_SECONDS_AT_THE_END = 60.0
_SECONDS_WHEN_STOPPED = 2.0


class Alerts:
    def __init__(self, crawler: Crawler) -> None:
        self._spider = spider = cast(ProbingSpider, crawler.spider)
        self._rules, destinations = self.check(spider.config)
        names = {destination.url: destination.name for destination in destinations}
        try:
            numbers = store.register(spider.ledger.db, names, time.time())
        except STORAGE_ERRORS as error:
            raise InputError(spider.cannot_store(error)) from None
        if not destinations:
            raise NotConfigured
        say(f"Alerts go to {', '.join(names.values())}.")
        if strays := ", ".join(store.unwatched(spider.ledger.db, self._rules.windows)):
            warn(f"a maintenance window is for {strays}, but no such host or URL is watched")
        self._closing = threading.Event()
        self._abandoned = False
        self._couriers: dict[int, Courier] = {}
        self._faults: dict[int, str] = {}
        self._names = dict(zip(numbers, names.values(), strict=True))
        # Daemons, so that a server that hangs can't hold up the exit.
        self._threads = {
            number: threading.Thread(target=self._run, args=(number, destination), daemon=True)
            for number, destination in zip(numbers, destinations, strict=True)
        }
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._finish, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @staticmethod
    def check(config: Config) -> tuple[Rules, "list[Destination]"]:
        """Reads the settings, or raises InputError."""
        for kind in config.alert_kinds:
            if kind not in KINDS:
                hint = did_you_mean(kind, KINDS) or f"; there are {', '.join(KINDS)}"
                raise InputError(f"{kind} is not a kind of event to alert on{hint}")
        rules = Rules(
            frozenset(config.alert_kinds or KINDS), config.alert_after, config.maintenance
        )
        if not config.notify:
            return rules, []
        from cardprobe.engine.net.destinations import open_destinations  # slow to import

        return rules, open_destinations(config.notify)

    def _start(self) -> None:
        self._loop = asyncio.get_event_loop()
        self._spider.opted_out_by_file()
        for thread in self._threads.values():
            thread.start()

    def _run(self, number: int, destination: "Destination") -> None:
        from cardprobe.alerts.courier import Courier

        spider = self._spider
        try:
            with closing(Ledger(spider.ledger_path)) as ledger:
                courier = self._couriers[number] = Courier(
                    ledger.db,
                    number,
                    destination,
                    self._rules,
                    spider.config.base_url,
                    lambda: spider.file_optouts,
                )
                if not spider.once:
                    self._keep_up(courier, ledger)
                self._closing.wait()
                self._wind_up(courier)
        except STORAGE_ERRORS as error:
            self._stop(number, spider.cannot_store(error))
        except Exception as error:
            spider.logger.exception("The alerts failed inside cardprobe")
            self._stop(number, f"an error inside cardprobe: {error!r}")

    def _keep_up(self, courier: "Courier", ledger: Ledger) -> None:
        pause = 0.0
        while not self._closing.wait(pause):
            began = time.thread_time()
            store.tidy(ledger.db, time.time())
            courier.decide(time.time())
            courier.deliver(time.time())
            pause = max(_TICK, (time.thread_time() - began) * _REST)

    def _wind_up(self, courier: "Courier") -> None:
        # A round that was cut short leaves its outages to the next, which sees the whole host.
        whole = self._spider.once and not self._spider.network.limiter.halted
        courier.decide(time.time(), final=whole)
        while not self._abandoned and courier.deliver(time.time(), at_once=True):
            pass

    def _stop(self, number: int, why: str) -> None:
        self._faults[number] = why
        if not self._closing.is_set():
            self._loop.call_soon_threadsafe(self._spider.network.limiter.halt, why)

    async def _finish(self) -> None:
        spider = self._spider
        try:
            spider.opted_out_by_file()
            await self._let_couriers_finish()
            left = [line for number in self._threads if (line := self._undelivered(number))]
        except STORAGE_ERRORS as error:
            left = [spider.cannot_store(error)]
        for line in left:
            (fail if spider.once else say)(line)
        if left and spider.once:
            spider.exit_code = Exit.COULD_NOT_TELL

    async def _let_couriers_finish(self) -> None:
        self._closing.set()
        began = time.monotonic()
        while not self._abandoned:
            await asyncio.sleep(0.05)
            patient = self._spider.once and not self._spider.network.limiter.halted
            patience = _SECONDS_AT_THE_END if patient else _SECONDS_WHEN_STOPPED
            busy = any(thread.is_alive() for thread in self._threads.values())
            self._abandoned = not busy or time.monotonic() - began > patience

    def _undelivered(self, number: int) -> str | None:
        name, courier = self._names[number], self._couriers.get(number)
        if fault := self._faults.get(number):
            return f"alerts to {name} stopped: {fault}"
        pending, cause = store.undelivered(self._spider.ledger.db, number)
        if pending:
            kept = f"{count(pending, 'alert')} could not be delivered to {name}"
            return f"{kept} ({cause or 'no answer in time'}); the next run will try again"
        if self._spider.once and self._threads[number].is_alive():
            return f"the alerts to {name} were not all decided; the next run will go on"
        if courier and courier.given_up:
            return f"{count(courier.given_up, 'alert')} to {name} had to be given up"
        return None
