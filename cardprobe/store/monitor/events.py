"""Events as lines: the same on standard output, in the feeds and at the webhook."""

import json
import sqlite3
from typing import Any

from cardprobe.jsontext import Json
from cardprobe.store.monitor.forgetting import OPTED_OUT
from cardprobe.text import timestamp

SELECT_EVENTS = (
    "SELECT seq, kind, url, public_id, events.at, vantages.name, details FROM events"
    " JOIN endpoints ON endpoints.id = endpoint JOIN vantages ON vantages.id = events.vantage"
    f" WHERE endpoint NOT IN ({OPTED_OUT})"
)
"""Rows for `event_line`. More conditions may follow, after AND."""


def event_line(row: Any) -> Json:
    seq, kind, url, endpoint, at, vantage, details = row
    line = {
        "kind": kind,
        "url": url,
        "at": timestamp(at / 1000),
        "id": f"{endpoint}-{at}-{kind}",
        "seq": seq,
        "endpoint": endpoint,
        "vantage": vantage,
    }
    # Imported details must not pass for the fields that this ledger sets.
    return line | dict(json.loads(details)) | line


def next_owed(db: sqlite3.Connection, after: int, also: dict[str, str]) -> Json | None:
    query = f"{SELECT_EVENTS} AND owed AND seq > :after ORDER BY seq LIMIT 1"
    row = db.execute(query, {"after": after} | also).fetchone()
    return event_line(row) if row else None


def count_owed(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM events WHERE owed").fetchone()[0])


def mark_delivered(db: sqlite3.Connection, seq: int) -> None:
    db.execute("UPDATE events SET owed = 0 WHERE seq = ?", (seq,))
