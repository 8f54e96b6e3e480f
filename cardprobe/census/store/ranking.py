"""Keeps the search index up to date. It picks a page's servers; their profiles are made afresh."""

import sqlite3

from cardprobe.census.brands import Brands
from cardprobe.census.entry import EntryStatus
from cardprobe.census.facts import ServerFacts
from cardprobe.census.identity import Identity
from cardprobe.census.matching import official_for, searchable
from cardprobe.census.names import product_of
from cardprobe.census.profile import merit_of, profile_of
from cardprobe.census.store.records import bookmark, set_bookmark
from cardprobe.census.store.server_facts import ServerFactsReader
from cardprobe.census.weights import VERSION
from cardprobe.engine.storage.database import transaction

_RANKED_BY = "ranked by"
_INDEX_FORMAT = 4  # raise it when a row's meaning changes, and every server is ranked again
_BATCH = 20


def rank(db: sqlite3.Connection, brands: Brands) -> None:
    if bookmark(db, _RANKED_BY) != (now := [VERSION, brands.digest, _INDEX_FORMAT]):
        with transaction(db):
            db.execute("UPDATE servers SET unranked = 1")
            set_bookmark(db, _RANKED_BY, now)
    while rank_some(db, brands):
        pass


def rank_some(db: sqlite3.Connection, brands: Brands) -> bool:
    """Ranks a batch small enough for an event loop. Returns False if no server was due."""
    if not db.execute("SELECT 1 FROM servers WHERE unranked").fetchone():
        return False
    with transaction(db):
        reader = ServerFactsReader(db, brands, ())
        query = "SELECT id FROM servers WHERE unranked LIMIT ?"
        for (server,) in db.execute(query, (_BATCH,)).fetchall():
            _rank_one(db, server, reader.numbered(server))
    return True


def _rank_one(db: sqlite3.Connection, server: int, facts: ServerFacts) -> None:
    db.execute("UPDATE servers SET unranked = 0 WHERE id = ?", (server,))
    db.execute("DELETE FROM ranks WHERE server = ?", (server,))
    db.execute("DELETE FROM words WHERE rowid = ?", (server,))
    if facts.entry.status == EntryStatus.DELETED:
        return
    identity = Identity(facts)
    merit = merit_of(profile_of(facts, identity))
    db.execute(
        "INSERT INTO ranks VALUES (?, ?, ?, ?, ?, ?)",
        (server, *merit, *official_for(identity), product_of(facts.entry)),
    )
    db.execute(
        "INSERT INTO words (rowid, name, title, domain, description) VALUES (?, ?, ?, ?, ?)",
        (server, *searchable(facts.entry)),
    )
