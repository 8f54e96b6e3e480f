"""The destinations that the ledger knows, and how delivery to them is going."""

import hashlib
import os
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cardprobe.core.maintenance import Window
from cardprobe.engine.storage.database import as_key, transaction

_REMEMBERED_SECONDS = 7 * 86_400
_SCRYPT_COST = 2**14


@dataclass(frozen=True, slots=True)
class Backlog:
    """Of the destinations that `watch` was last given. It holds no secret."""

    pending: int
    """Messages that are ready and not yet delivered, counted once for each destination."""
    failing: int
    """Destinations that have such messages, and whose last try failed."""
    failing_since: float | None
    """When the first of those began to fail, in seconds since the epoch."""


def backlog(db: sqlite3.Connection) -> Backlog:
    query = (
        "SELECT coalesce(sum(messages), 0), count(failing_since), min(failing_since)"
        " FROM destinations JOIN"
        " (SELECT destination, count(DISTINCT message) AS messages FROM outbox GROUP BY 1)"
        " ON destination = id WHERE absent_since IS NULL"
    )
    return Backlog(*db.execute(query).fetchone())


def register(db: sqlite3.Connection, names: Mapping[str, str], now: float) -> list[int]:
    """Takes each destination's name by its URL, and returns their ids. Others become absent."""
    known = db.execute("SELECT salt FROM destinations").fetchone()
    salt = known[0] if known else os.urandom(16)
    # A URL may hold a weak password, and ledgers are handed on.
    digests = {
        hashlib.scrypt(as_key(url), salt=salt, n=_SCRYPT_COST, r=8, p=1): url for url in names
    }
    with transaction(db):
        tidy(db, now)
        db.execute(  # no probe will end the outage of an endpoint that was dropped
            "DELETE FROM alert_events WHERE incident"
            " AND (SELECT tier FROM endpoints WHERE id = endpoint) IS NULL"
        )
        db.execute("UPDATE destinations SET absent_since = coalesce(absent_since, ?)", (now,))
        return [_register(db, salt, digest, names[url]) for digest, url in digests.items()]


def undelivered(db: sqlite3.Connection, destination: int) -> tuple[int, str | None]:
    """How many messages wait for a destination, and why its last try failed."""
    query = (
        "SELECT (SELECT count(DISTINCT message) FROM outbox WHERE destination = id), cause"
        " FROM destinations WHERE id = ?"
    )
    pending, cause = db.execute(query, (destination,)).fetchone()
    return pending, cause


def unwatched(db: sqlite3.Connection, windows: Sequence[Window]) -> list[str]:
    """The hosts and URLs of these windows that match no watched endpoint."""
    names = {name for window in windows for name in window.hosts | window.urls}
    query = "SELECT 1 FROM endpoints WHERE tier AND ? IN (host, url)"
    return sorted(name for name in names if not db.execute(query, (name,)).fetchone())


def tidy(db: sqlite3.Connection, now: float) -> None:
    """Forgets destinations that have long been absent, with all that waits for them."""
    stale = "FROM destinations WHERE absent_since < ?"
    if db.execute(f"SELECT 1 {stale}", (now - _REMEMBERED_SECONDS,)).fetchone():  # takes no lock
        db.execute(f"DELETE {stale}", (now - _REMEMBERED_SECONDS,))


def _register(db: sqlite3.Connection, salt: bytes, digest: bytes, name: str) -> int:
    update = "UPDATE destinations SET name = ?, absent_since = NULL WHERE digest = ? RETURNING id"
    insert = (
        "INSERT INTO destinations (name, digest, salt, after_seq)"
        " SELECT ?, ?, ?, coalesce(max(seq), 0) FROM events RETURNING id"
    )
    rows = db.execute(update, (name, digest)).fetchall()
    return int((rows or db.execute(insert, (name, digest, salt)).fetchall())[0][0])
