"""`scrapy crawl facts`: asks GitHub, npm, PyPI and OSV, side by side, for what the entries need."""

import asyncio
import os
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from cardprobe.census.facts import Fact, Need
from cardprobe.census.sources.asking import NOT_ASKED, NotAsked, Unknown
from cardprobe.census.sources.questions import (
    GITHUB,
    NPM,
    OSV,
    PYPI,
    Question,
    question,
    service_for,
)
from cardprobe.census.sources.report import Asked
from cardprobe.config import indexes
from cardprobe.jsontext import Json
from cardprobe.net.flow import Halted
from cardprobe.net.service import Service, Terms
from cardprobe.spiders.harvesting import ServiceSpider
from cardprobe.store.census.records import put_fact
from cardprobe.store.census.wanted import wanted_facts
from cardprobe.store.database import transaction
from cardprobe.store.run import STORAGE_ERRORS
from cardprobe.text import timestamp

_TERMS = {
    # GitHub asks for one request at a time, and fewer than 900 a minute.
    GITHUB: Terms(GITHUB, at_once=1, gap=0.1),
    NPM: Terms(NPM, at_once=4, gap=0.05, deadline=3),
    PYPI: Terms(PYPI, at_once=4, gap=0.05, deadline=3),
    OSV: Terms(OSV, at_once=4, gap=0.05, deadline=3),
}
_NO_INDEX = {
    NPM: f"no index was found; set {indexes.NPM_SETTING}",
    PYPI: f"no index was found; set {indexes.PYPI_SETTING}",
}


class FactsSpider(ServiceSpider):
    name = "facts"
    arguments = ("refresh",)

    def prepare(self, **arguments: Any) -> None:
        super().prepare(**arguments)
        self._wanted: dict[str, list[Need]] = defaultdict(list)
        errand = self.errand
        for need in wanted_facts(self.ledger.db, errand.names, time.time(), errand.refresh):
            if service := service_for(need):
                self._wanted[service].append(need)
        self._asked = self.report.facts = defaultdict(Asked, {s: Asked() for s in self._wanted})
        self._lines: asyncio.Queue[Json | None] = asyncio.Queue()

    async def work(self) -> AsyncIterator[Any]:
        asking = asyncio.ensure_future(self._side_by_side(map(self._ask_for, self._wanted)))
        asking.add_done_callback(lambda _: self._lines.put_nowait(None))
        while line := await self._lines.get():
            yield line

    def progress(self) -> str:
        return ", ".join(
            f"{name} {asked.known + asked.unknown.total():,} of {len(self._wanted[name]):,}"
            for name, asked in sorted(self._asked.items())
        )

    async def _side_by_side(self, jobs: Iterable[Awaitable[None]]) -> None:
        async def guarded(job: Awaitable[None]) -> None:
            try:
                with suppress(Halted):
                    await job
            except STORAGE_ERRORS as error:
                self.halt_on_storage(error)
            except Exception as error:
                self.halt_on_bug(error)

        await asyncio.gather(*map(guarded, jobs))

    async def _ask_for(self, name: str) -> None:
        found = await asyncio.to_thread(self._indexes, name)
        by_base: dict[str, deque[Question]] = defaultdict(deque)
        homeless = []
        for need in self._wanted[name]:
            if asked := question(need, self.config, found):
                by_base[asked.base].append(asked)
            else:
                homeless.append(Fact(*need))
        if homeless:
            self._keep_unknown(name, homeless, Unknown(_NO_INDEX[name]))
        terms = self._terms(name)
        queues = [(self.service(terms), queue) for queue in by_base.values()]
        await self._side_by_side(self._work_off(*queue) for queue in queues * terms.at_once)

    async def _work_off(self, service: Service, queue: deque[Question]) -> None:
        name = service.terms.name
        while queue and not service.given_up:
            asked = queue.popleft()
            fact = Fact(*asked.need, asked.source)
            try:
                value = await service.look_up(asked.lookup)
            except Unknown as unknown:
                self._keep_unknown(name, [fact], unknown)
            else:
                self._keep([replace(fact, value=value, observed_at=timestamp(time.time()))])
                self._asked[name].known += 1
        if queue and service.given_up:
            rest = [Fact(*asked.need, asked.source) for asked in queue]
            queue.clear()
            self._keep_unknown(name, rest, NotAsked(service.given_up))

    def _keep_unknown(self, name: str, facts: list[Fact], unknown: Unknown) -> None:
        why, now = f"{name}: {unknown.why}", timestamp(time.time())
        stored = NOT_ASKED + why if isinstance(unknown, NotAsked) else why
        self._keep([replace(fact, attempted_at=now, why_unknown=stored) for fact in facts])
        self._asked[name].unknown[unknown.why] += len(facts)
        if not unknown.lasting:
            self.report.fail(why)

    def _keep(self, facts: list[Fact]) -> None:
        with transaction(self.ledger.db):
            for fact in facts:
                put_fact(self.ledger.db, fact)
        for line in self.for_feed(list(map(asdict, facts))):
            self._lines.put_nowait(line)

    def _indexes(self, name: str) -> indexes.Indexes:
        if name == NPM:
            return indexes.npm_indexes(self.config.npm_url, os.environ)
        return indexes.pypi_indexes(self.config.pypi_url, os.environ) if name == PYPI else {}

    def _terms(self, name: str) -> Terms:
        if name != GITHUB:
            return _TERMS[name]
        if self.config.github_token:
            cure = "check CARDPROBE_GITHUB_TOKEN or GITHUB_TOKEN"
            return replace(_TERMS[name], if_unauthorised=cure)
        cure = "set CARDPROBE_GITHUB_TOKEN"
        return replace(_TERMS[name], if_unauthorised=cure, if_limited=f"; {cure} for more")
