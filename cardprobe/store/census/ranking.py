"""Keeps the search index up to date. It picks a page's servers; their cards are made afresh."""

import sqlite3

from cardprobe.census.brands import Brands
from cardprobe.census.card import card_of, merit_of
from cardprobe.census.entry import Status
from cardprobe.census.identity import Identity
from cardprobe.census.matching import official_for, searchable
from cardprobe.census.names import product_of
from cardprobe.census.weights import VERSION
from cardprobe.store.census.dossiers import Dossiers
from cardprobe.store.census.records import bookmark, set_bookmark
from cardprobe.store.database import transaction

_RANKED_BY = "ranked by"
_BATCH = 20


def rank(db: sqlite3.Connection, brands: Brands) -> None:
    if bookmark(db, _RANKED_BY) != (now := [VERSION, brands.digest]):
        with transaction(db):
            db.execute("UPDATE servers SET unranked = 1")
            set_bookmark(db, _RANKED_BY, now)
    while rank_some(db, brands):
        pass


def rank_some(db: sqlite3.Connection, brands: Brands) -> bool:
    """Short enough for an event loop, and for another writer to wait for. False if none was due."""
    if not db.execute("SELECT 1 FROM servers WHERE unranked").fetchone():
        return False
    with transaction(db):
        dossiers = Dossiers(db, brands, ())
        query = "SELECT id FROM servers WHERE unranked LIMIT ?"
        for (server,) in db.execute(query, (_BATCH,)).fetchall():
            _rank_one(db, dossiers, server)
    return True


def _rank_one(db: sqlite3.Connection, dossiers: Dossiers, server: int) -> None:
    dossier = dossiers.numbered(server)
    db.execute("UPDATE servers SET unranked = 0 WHERE id = ?", (server,))
    db.execute("DELETE FROM ranks WHERE server = ?", (server,))
    db.execute("DELETE FROM words WHERE rowid = ?", (server,))
    if dossier.entry.status == Status.DELETED:
        return
    identity = Identity(dossier)
    merit = merit_of(card_of(dossier, identity))
    db.execute(
        "INSERT INTO ranks VALUES (?, ?, ?, ?, ?, ?)",
        (server, *merit, *official_for(identity), product_of(dossier.entry)),
    )
    db.execute(
        "INSERT INTO words (rowid, name, title, domain, description) VALUES (?, ?, ?, ?, ?)",
        (server, *searchable(dossier.entry)),
    )
