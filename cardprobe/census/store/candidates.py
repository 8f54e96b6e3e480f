"""Servers known only by a site's card. One is admitted on evidence: an endpoint that is alive."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cardprobe.cards.reader.read import read_card
from cardprobe.census.entry import OFF_REGISTRY, ServerEntry
from cardprobe.census.facts import remote_subject
from cardprobe.census.sources.api import text_of, url_of
from cardprobe.census.store.departures import departures, end_harvest, mark
from cardprobe.census.store.listing import held
from cardprobe.census.store.records import put_entry
from cardprobe.census.store.wanted import FRESH_SECONDS
from cardprobe.core.jsontext import dig
from cardprobe.core.text import timestamp
from cardprobe.core.urls import Target, probeable
from cardprobe.engine.storage.database import transaction
from cardprobe.monitor.observation import public_id
from cardprobe.rule.archive import DEFAULT_CARD_PATH
from cardprobe.rule.card import SavedCard
from cardprobe.study.folder.card_sources import open_cards
from cardprobe.study.folder.endpoints import endpoints_of_cards


@dataclass(frozen=True, slots=True)
class Candidate:
    domain: str
    source: str
    entry: ServerEntry

    @property
    def targets(self) -> list[Target]:
        return [target for url in self.entry.remotes if (target := probeable(url))]


def read_candidates(path: Path) -> list[Candidate]:
    source = open_cards(path)
    candidates = list(map(_candidate, source.cards))
    source.problems.sum_up()
    return candidates


def admit(db: sqlite3.Connection, candidates: Iterable[Candidate], now: float) -> int:
    """Stores the candidates that have a live endpoint, and returns how many there were."""
    with transaction(db):
        proven = [c for c in candidates if any(_is_evidence(db, t, now) for t in c.targets)]
        for candidate in proven:
            mark(db, departures(held(db, candidate.entry.name), candidate.entry))
            put_entry(db, candidate.entry, candidate.source, timestamp(now))
        end_harvest(db, now, whole=False)
    return len(proven)


def _is_evidence(db: sqlite3.Connection, target: Target, now: float) -> bool:
    """Whether it is alive and unclaimed. A deleted entry's claim counts, as moderators chose it."""
    endpoint, subject = public_id(target.url), remote_subject(target.url)
    found = db.execute(
        "SELECT 1 FROM endpoints WHERE public_id = ? AND alive AND at / 1000.0 > ? AND NOT EXISTS"
        " (SELECT 1 FROM needs JOIN servers ON servers.id = server"
        "  WHERE kind = 'remote' AND subject = ? AND name NOT GLOB ?)",
        (endpoint, now - FRESH_SECONDS, subject, f"{OFF_REGISTRY}*"),
    )
    return bool(found.fetchone())


def _candidate(saved: SavedCard) -> Candidate:
    usual = f"https://{saved.domain}{DEFAULT_CARD_PATH}"
    stood_at = url_of(saved.final_url or saved.url) or usual
    card = read_card(saved.body, stood_at)
    document = card.document
    description = dig(document, "description") or dig(document, "serverInfo", "description")
    entry = ServerEntry(
        name=OFF_REGISTRY + saved.domain,
        title=text_of(card.name),
        description=text_of(description, 4000),
        remotes=tuple(dict.fromkeys(filter(None, map(url_of, endpoints_of_cards([saved]))))),
    )
    return Candidate(saved.domain, stood_at.partition("?")[0], entry)
