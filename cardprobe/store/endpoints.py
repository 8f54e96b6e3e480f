"""The live probe's part of the journal."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.protocol.reading import unasked_line
from cardprobe.protocol.states import Reason
from cardprobe.rule.card import SavedCard, card_urls
from cardprobe.store.database import as_key, from_key
from cardprobe.store.journal import Journal
from cardprobe.store.lists import read_urls
from cardprobe.terminal import Problems
from cardprobe.urls import hosts_in_turn

DomainsByUrl = dict[str, list[str]]


@dataclass(frozen=True, slots=True)
class Endpoint:
    id: int
    url: str
    domains: list[str]


def endpoints_of_list(path: Path) -> DomainsByUrl:
    problems = Problems()
    endpoints: DomainsByUrl = {url: [] for url in read_urls(path, problems)}
    problems.sum_up()
    return endpoints


def endpoints_of_cards(cards: Iterable[SavedCard]) -> DomainsByUrl:
    endpoints = defaultdict(list)
    for card in cards:
        found = card_urls(card.body)
        for url in found.urls + found.templated:
            endpoints[url].append(card.domain)
    return endpoints


class EndpointLog:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._db = journal, journal.db

    @property
    def is_planned(self) -> bool:
        return self._journal.fact("endpoints") is not None

    def plan(self, endpoints: DomainsByUrl, folder: Path) -> None:
        """Take these endpoints in, or check that they are the ones taken before."""
        digest = hashlib.sha256(json.dumps(endpoints, sort_keys=True).encode()).hexdigest()
        if not self.is_planned:
            self._journal.set_fact("endpoints", digest)
            self._db.executemany(
                "INSERT INTO endpoints (url, domains) VALUES (?, ?)",
                ((as_key(url), json.dumps(endpoints[url])) for url in hosts_in_turn(endpoints)),
            )
        elif self._journal.fact("endpoints") != digest:
            raise InputError(
                f"{folder} was started with other endpoints; choose another run folder"
            )

    def unfinished(self) -> Iterator[Endpoint]:
        rows = self._journal.pages("id, url, domains", "endpoints", "NOT finished")
        return (Endpoint(id_, from_key(url), json.loads(domains)) for id_, url, domains in rows)

    def record(self, endpoint: Endpoint, line: Json, *, finished: bool) -> None:
        self._db.execute(
            "UPDATE endpoints SET finished = ?, answered = ?, line = ? WHERE id = ?",
            (finished, line["latency_ms"] is not None, json.dumps(line), endpoint.id),
        )

    def finished_lines(self) -> Iterator[str]:
        return (line for _, line in self._journal.pages("id, line", "endpoints", "finished"))

    def lines(self) -> Iterator[Json]:
        """One for every endpoint, asked yet or not."""
        for _, url, domains, line in self._journal.pages("id, url, domains, line", "endpoints"):
            if line:
                yield json.loads(line)
            else:
                yield unasked_line(from_key(url), json.loads(domains), Reason.NOT_ASKED)

    def recently_answered(self) -> list[str]:
        query = "SELECT url FROM endpoints WHERE answered ORDER BY id DESC LIMIT 200"
        return [from_key(url) for (url,) in self._db.execute(query)]

    def counts(self) -> tuple[int, int]:
        """Finished, and all."""
        left = self._db.execute("SELECT count(*) FROM endpoints WHERE NOT finished").fetchone()[0]
        total = self._db.execute("SELECT coalesce(max(id), 0) FROM endpoints").fetchone()[0]
        return total - left, total
