"""`scrapy crawl registry`: the MCP registry's listing, and after that its changes."""

import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import suppress
from typing import Any

from cardprobe.census.limits import REGISTRY
from cardprobe.census.report import RegistryCounts
from cardprobe.census.sources import registry
from cardprobe.census.sources.api import Unknown
from cardprobe.census.sources.registry import Pass
from cardprobe.census.sources.rows import Row, is_name
from cardprobe.census.spiders.harvesting import ApiSpider
from cardprobe.census.store import listing
from cardprobe.census.store.departures import announce, departures, end_harvest, mark
from cardprobe.core.jsontext import Json
from cardprobe.core.text import count, timestamp
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.remotes import UNDER_WAY
from cardprobe.engine.terminal import warn

_MOST_WARNINGS = 10


class RegistrySpider(ApiSpider):
    name = "registry"
    arguments = ("refresh",)

    def prepare(self, **arguments: Any) -> None:
        super().prepare(**arguments)
        self._base, self._db = self.config.registry_url, self.ledger.db
        self._source = registry.listing_url(self._base)
        self._listed = self.report.registry = RegistryCounts()

    async def work(self) -> AsyncIterator[Any]:
        self._look_up = self.api_client(REGISTRY).look_up
        names = self.harvest.names
        try:
            async for lines in self._listing() if names is None else self._named(names):
                for line in self.for_feed(lines):
                    yield line
        except Unknown as unknown:
            self.report.fail(f"the registry at {self._base} could not be read: {unknown}")
        end_harvest(self._db, time.time(), whole=self._listed.complete)

    def progress(self) -> str:
        return f"{count(self._listed.entries, 'entry', 'entries')} read"

    async def _listing(self) -> AsyncIterator[list[Json]]:
        refresh = self.harvest.refresh
        begun = listing.stored_pass(self._db, UNDER_WAY, self._source)
        if begun:
            # A pass whose cursor has expired is begun anew below. One that ends is followed by
            # another, since its early pages may be days old.
            with suppress(registry.CursorRefused):
                async for lines in self._pages(begun):
                    yield lines
                refresh = refresh and begun.after is not None
        now = timestamp(time.time())
        last = None if refresh else listing.stored_pass(self._db, listing.COMPLETED, self._source)
        async for lines in self._pages(last.following(now) if last else Pass(self._source, now)):
            yield lines
        self._listed.complete = True

    async def _pages(self, place: Pass) -> AsyncIterator[list[Json]]:
        followed: set[str | None] = set()
        while place.cursor not in followed:
            followed.add(place.cursor)
            page = await self._look_up(registry.page(self._base, place.since, place.cursor))
            rows, place = await self._latest_of(page.rows), place.past(page)
            with transaction(self._db):
                lines = self._take(rows)
                (listing.keep_place if page.cursor else listing.complete)(self._db, place)
            yield lines
            if not page.cursor:
                return
        listing.keep_place(self._db, None)
        raise Unknown("its pages go round in a circle")

    async def _latest_of(self, rows: list[Row]) -> list[Row]:
        """Returns the latest versions. If the one that we hold was replaced, it looks that up."""
        latest = [row for row in rows if row.is_latest]
        for row in rows:
            if row.is_latest or any(row.name == other.name for other in latest):
                continue
            if (held := listing.held(self._db, row.name)) and held.version == row.version:
                found = await self._look_up(registry.latest(self._base, held.name))
                latest.append(found or row)
        return latest

    async def _named(self, names: Sequence[str]) -> AsyncIterator[list[Json]]:
        for name in names:
            row = await self._look_up(registry.latest(self._base, name)) if is_name(name) else None
            if row is None:
                self.harvest.missing.add(name)
                listing.note_vanished(self._db, name, self._source, timestamp(time.time()))
            elif row.fault and not (row.deleted and listing.held(self._db, name)):
                self.report.fail(f"the registry's entry for {name} is malformed: {row.fault}")
            yield self._take([row] if row else [])
        for words in {name.rpartition("/")[2] for name in self.harvest.missing}:
            with suppress(Unknown):  # they serve only as suggestions
                rows = await self._look_up(registry.search(self._base, words))
                yield self._take(row for row in rows if row.is_latest)

    def _take(self, rows: Iterable[Row]) -> list[Json]:
        lines, news, now = [], [], timestamp(time.time())
        with transaction(self._db):
            for row in rows:
                before, source = listing.held_with_source(self._db, row.name)
                if entry := listing.take_row(self._db, row, self._source, now):
                    mark(self._db, left := departures(before, entry))
                    news += left if source == self._source else []  # else this is a first pass
                    lines.append(entry.to_json())
                self._listed.entries += bool(row.entry)
                self._listed.malformed += not row.entry
                if not (row.entry or self.quiet) and self._listed.malformed <= _MOST_WARNINGS:
                    warn(f"{row.name or 'an entry'} is skipped: {row.fault}")
            announce(self._db, news, time.time(), self.optouts.in_file())
        return lines
