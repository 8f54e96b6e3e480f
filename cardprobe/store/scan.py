"""The scan's part of the journal: the domains to look at, and what each one answered."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cardprobe.cards.scan import blank_line, draw_sample
from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.store.journal import Journal
from cardprobe.store.lists import read_domains
from cardprobe.terminal import Problems

_WITH_RESULTS = "domains LEFT JOIN scanned USING (id)"


@dataclass(frozen=True, slots=True)
class Domain:
    id: int
    name: str
    rank: int | None


class ScanLog:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._db = journal, journal.db

    @property
    def description(self) -> Json | None:
        """None until a list has been taken in."""
        described: Json | None = self._journal.fact("scan")
        return described

    def plan(self, path: Path, sample: int | None, seed: str | None) -> None:
        """Take this list in, or check that it is the one taken before. It is never in memory."""
        known, problems, digest, listed = self.description, Problems(), hashlib.sha256(), 0
        if sample and seed is None:
            seed = (known and known["seed"]) or str(secrets.randbelow(10**9))

        def read() -> Iterator[tuple[str, int | None]]:
            nonlocal listed
            for entry in read_domains(path, problems):
                listed += 1
                digest.update(entry.domain.encode() + b"\n")
                yield entry.domain, entry.rank

        chosen = draw_sample(read(), sample, seed) if sample and seed else read()
        if known is None:
            self._insert(chosen)
        else:
            for _ in chosen:
                pass
        problems.sum_up()
        given = {"digest": digest.hexdigest(), "sample": sample, "seed": seed}
        if known is None:
            (total,) = self._db.execute("SELECT count(*) FROM domains").fetchone()
            counts = {"listed": listed, "passed_over": problems.count, "domains": total}
            self._journal.set_fact("scan", {"source": path.name, **counts, **given})
        elif known | given != known:
            drawn = f", sample={known['sample']}, seed={known['seed']}" if known["sample"] else ""
            raise InputError(
                f"the run was started with other domains ({known['domains']:,} from "
                f"{known['source']}{drawn}); choose another run folder for these"
            )

    def _insert(self, domains: Iterable[tuple[str, int | None]]) -> None:
        # For a million names, one sort afterwards is several times quicker than a unique index.
        self._db.executemany("INSERT INTO domains (domain, rank) VALUES (?, ?)", domains)
        self._db.execute(
            "WITH repeats AS MATERIALIZED"
            " (SELECT domain, min(id) AS first FROM domains GROUP BY domain HAVING count(*) > 1)"
            " DELETE FROM domains WHERE domain IN (SELECT domain FROM repeats)"
            " AND id NOT IN (SELECT first FROM repeats)"
        )

    def unfinished(self) -> Iterator[Domain]:
        rows = self._journal.pages("id, domain, rank", _WITH_RESULTS, "finished IS NOT 1")
        return (Domain(*row) for row in rows)

    def record(self, outcome: Json) -> None:
        line = outcome["line"]
        self._db.execute(
            "INSERT INTO scanned VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE"
            " SET finished = ?2, found = ?3, reason = ?4, line = ?5 WHERE NOT finished",
            (outcome["id"], outcome["finished"], line["found"], line["reason"], json.dumps(line)),
        )

    def finished_lines(self) -> Iterator[str]:
        return (line for _, line in self._journal.pages("id, line", "scanned", "finished"))

    def found(self) -> Iterator[Json]:
        return (json.loads(line) for _, line in self._journal.pages("id, line", "scanned", "found"))

    def lines(self) -> Iterator[str]:
        """One for every domain, asked yet or not."""
        for _, name, rank, line in self._journal.pages("id, domain, rank, line", _WITH_RESULTS):
            yield line or json.dumps(blank_line(name, rank, "not_asked"))

    def recently_answered(self) -> list[str]:
        query = (
            "SELECT domain FROM scanned JOIN domains USING (id)"
            " WHERE found IS NOT NULL ORDER BY id DESC LIMIT 200"
        )
        return [f"https://{domain}/" for (domain,) in self._db.execute(query)]

    def tally(self) -> list[tuple[int | None, str | None, int]]:
        """How many domains have each `found` and `reason`."""
        query = "SELECT found, reason, count(*) FROM scanned GROUP BY 1, 2 ORDER BY 3 DESC"
        return self._db.execute(query).fetchall()

    def left(self) -> int:
        (finished,) = self._db.execute("SELECT count(*) FROM scanned WHERE finished").fetchone()
        return int((self.description or {"domains": 0})["domains"] - finished)
