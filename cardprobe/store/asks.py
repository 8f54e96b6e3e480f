"""The sealed study's part of the journal: which URLs are due, and what each one answered."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cardprobe.jsontext import Json
from cardprobe.rule.tally import NOT_CHECKED, Conduct, Frame
from cardprobe.store.database import as_key, from_key
from cardprobe.store.journal import Journal
from cardprobe.urls import hosts_in_turn

_PAGE = 500


@dataclass(frozen=True, slots=True)
class Pending:
    id: int
    url: str
    domains: list[str]
    attempt: int
    due: float


class AskLog:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._db = journal, journal.db

    def plan(self, frames: Iterable[Frame]) -> None:
        """One target for each distinct URL, credited to every domain that names it."""
        domains = defaultdict(list)
        for frame in frames:
            for domain, card in frame.items():
                for url in card.urls:
                    domains[url].append(domain)
        self._db.executemany(
            "INSERT INTO targets (url, domains, state) VALUES (?, ?, 'new')",
            ((as_key(url), json.dumps(sorted(domains[url]))) for url in hosts_in_turn(domains)),
        )

    def unfinished_urls(self) -> list[str]:
        query = "SELECT url FROM targets WHERE state IN ('new', 'waiting')"
        return [from_key(url) for (url,) in self._db.execute(query)]

    def domains_with_a_url(self) -> int:
        query = "SELECT count(DISTINCT value) FROM targets, json_each(domains)"
        return int(self._db.execute(query).fetchone()[0])

    def first_asks(self) -> Iterator[Pending]:
        return self._pending("state = 'new' AND id > :id ORDER BY id", attempt=1)

    def second_asks(self) -> Iterator[Pending]:
        """In the order in which they fall due."""
        return self._pending("state = 'waiting' AND (due, id) > (:due, :id) ORDER BY due, id", 2)

    def record(self, outcome: Json) -> None:
        """A reply's `line` with its `due` time, or `opted_out`, or a `fault` of ours."""
        target = outcome["id"]
        if "fault" in outcome:
            self._update(target, "fault = ?", outcome["fault"])
        elif "opted_out" in outcome:
            self._update(target, "state = 'opted_out', fault = NULL")
        else:
            line, due = outcome["line"], outcome["due"]
            with self._journal.transaction():
                # A worker's late report of an ask that has been made again since is ignored.
                if self._db.execute(
                    "INSERT OR IGNORE INTO asks VALUES (NULL, ?, ?, ?, ?)",
                    (target, line["attempt"], line["status"], json.dumps(line)),
                ).rowcount:
                    state = "done" if due is None else "waiting"
                    self._update(target, "state = ?, due = ?, fault = NULL", state, due)

    def add_conditions(self, *conditions: str) -> None:
        known = self._journal.fact("conditions", [])
        self._journal.set_fact("conditions", sorted({*known, *conditions}))

    def record_discounted(self) -> None:
        self._journal.set_fact("discounted", self._journal.fact("discounted", 0) + 1)

    def lines(self) -> Iterator[str]:
        return (line for _, line in self._journal.pages("id, line", "asks"))

    def recently_answered(self) -> list[str]:
        query = (
            "SELECT url FROM asks JOIN targets ON targets.id = target"
            " WHERE status IS NOT NULL ORDER BY asks.id DESC LIMIT 200"
        )
        return [from_key(url) for (url,) in self._db.execute(query)]

    def states(self) -> Counter[str]:
        return Counter(dict(self._db.execute("SELECT state, count(*) FROM targets GROUP BY 1")))

    def conduct(self) -> Conduct:
        opted_out = self._db.execute("SELECT url FROM targets WHERE state = 'opted_out'")
        faults = self._db.execute("SELECT url, fault FROM targets WHERE fault IS NOT NULL")
        return Conduct(
            self_check=self._journal.fact("self_check", NOT_CHECKED),
            stopped=self._journal.fact("stopped"),
            opted_out=sorted(from_key(url) for (url,) in opted_out),
            faults={from_key(url): fault for url, fault in faults},
            discounted=self._journal.fact("discounted", 0),
            conditions=self._journal.fact("conditions", []),
        )

    def _update(self, target: int, changes: str, *values: object) -> None:
        query = f"UPDATE targets SET {changes} WHERE id = ? AND state != 'done'"
        self._db.execute(query, (*values, target))

    def _pending(self, where: str, attempt: int) -> Iterator[Pending]:
        query = (
            f"SELECT id, url, domains, coalesce(due, 0) FROM targets WHERE {where} LIMIT {_PAGE}"
        )
        after = {"id": 0, "due": 0.0}
        while rows := self._db.execute(query, after).fetchall():
            for id_, url, domains, due in rows:
                yield Pending(id_, from_key(url), json.loads(domains), attempt, due)
            after = {"id": rows[-1][0], "due": rows[-1][3]}
