"""Stores and reads events, and tracks which are pending for the webhook."""

import json
import sqlite3
from typing import Any, cast

from cardprobe.core.jsontext import Json
from cardprobe.engine.storage import published
from cardprobe.engine.storage.database import pack, transaction
from cardprobe.engine.storage.erasure import OPTED_OUT, optout_params
from cardprobe.engine.storage.log import logging_new
from cardprobe.monitor.events import Change, Event

SELECT_EVENTS = (
    f"SELECT {published.EVENT_COLUMNS} {published.FROM_EVENTS} WHERE endpoint NOT IN ({OPTED_OUT})"
    # No cursor reaches any other `seq`, so no audit would see an event planted there.
    f" AND +seq BETWEEN 1 AND {2**53 - 1}"
)
"""Rows for `event_line`. More conditions may follow, after AND."""


def event_line(row: Any) -> Event:
    """Returns the event with its secrets masked. Every event leaves the ledger through here."""
    return cast(Event, published.event(row))


def add_event(
    db: sqlite3.Connection,
    endpoint: int,
    at: int,
    vantage: int,
    change: Change,
    exchanges: list[Json] | None = None,
    *,
    for_webhook: bool,
) -> Event:
    """Stores and logs an event of an endpoint that has not opted out, with its evidence."""
    kind, details = change
    packed = None if exchanges is None else pack(exchanges)
    with transaction(db), logging_new(db):
        seq = db.execute(
            "INSERT INTO events (endpoint, at, vantage, kind, owed, details, exchanges)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (endpoint, at, vantage, kind, for_webhook, json.dumps(details), packed),
        ).lastrowid
    query = f"{SELECT_EVENTS} AND seq = :seq"
    return event_line(db.execute(query, {"seq": seq} | optout_params(())).fetchone())


def next_pending(db: sqlite3.Connection, after: int, file_optouts: dict[str, str]) -> Event | None:
    query = f"{SELECT_EVENTS} AND owed AND seq > :after ORDER BY seq LIMIT 1"
    row = db.execute(query, {"after": after} | file_optouts).fetchone()
    return event_line(row) if row else None


def count_pending(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM events WHERE owed").fetchone()[0])


def mark_delivered(db: sqlite3.Connection, seq: int) -> None:
    db.execute("UPDATE events SET owed = 0 WHERE seq = ?", (seq,))
