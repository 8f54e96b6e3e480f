"""The live probe's part of the journal."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from cardprobe.cards.model import Unusable
from cardprobe.cards.reader import read_card
from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.protocol.reading import unasked_line
from cardprobe.protocol.states import Reason
from cardprobe.rule.archive import DEFAULT_CARD_PATH
from cardprobe.rule.card import SavedCard
from cardprobe.store.database import as_key, from_key
from cardprobe.store.journal import Journal
from cardprobe.store.lists import read_urls
from cardprobe.terminal import Problems
from cardprobe.urls import Target, hosts_in_turn, target_of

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
    """A template that can't be filled is listed too, to be shown as skipped."""
    domains: dict[str, set[str]] = defaultdict(set)
    for saved in chain.from_iterable((card, *card.others) for card in cards):
        stood_at = saved.final_url or saved.url or f"https://{saved.domain}{DEFAULT_CARD_PATH}"
        card = read_card(saved.body, stood_at)
        templates = [u.written for u in card.unusable if u.why == Unusable.TEMPLATE]
        for url in [*(endpoint.url for endpoint in card.endpoints), *templates]:
            domains[url].add(saved.domain)
    return {url: sorted(names) for url, names in domains.items()}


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

    def forget(self, opted_out: Callable[[Target], bool]) -> None:
        """An endpoint that has opted out since it was probed loses its reading."""
        for id_, url in self._journal.pages("id, url", "endpoints", "line IS NOT NULL"):
            if (target := target_of(from_key(url))) and opted_out(target):
                query = "UPDATE endpoints SET finished = 0, answered = 0, line = NULL WHERE id = ?"
                self._db.execute(query, (id_,))

    def unfinished(self) -> Iterator[Endpoint]:
        rows = self._journal.pages("id, url, domains", "endpoints", "NOT finished")
        return (Endpoint(id_, from_key(url), json.loads(domains)) for id_, url, domains in rows)

    def record(self, outcome: Json) -> None:
        line = outcome["line"]
        self._db.execute(
            "UPDATE endpoints SET finished = ?, answered = ?, line = ?"
            " WHERE id = ? AND NOT finished",
            (outcome["finished"], line["latency_ms"] is not None, json.dumps(line), outcome["id"]),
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
