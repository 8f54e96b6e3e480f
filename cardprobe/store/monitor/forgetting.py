"""An endpoint that opts out keeps its URL in the ledger, and nothing else."""

import json
import sqlite3
from collections.abc import Collection, Iterable

from cardprobe.politeness.optout import covering_keys
from cardprobe.store.database import transaction
from cardprobe.urls import Target

OPTED_OUT = (
    "SELECT endpoint FROM covered_by WHERE entry IN"
    " (SELECT entry FROM optouts UNION ALL SELECT value FROM json_each(:also))"
)
"""The ids of the endpoints on the list. `also` is a JSON array of the opt-out file's entries."""

HISTORY = ("readings", "surfaces", "observations", "days", "events", "corrections")
LATEST = (
    *("at", "vantage", "state", "reason", "up", "alive", "unconfirmed", "since", "revision"),
    *("server_name", "latency_ms"),
)


def as_also(entries: Iterable[str]) -> dict[str, str]:
    return {"also": json.dumps(list(entries))}


def cover(db: sqlite3.Connection, endpoint: int, entries: Iterable[str]) -> None:
    rows = [(entry, endpoint) for entry in entries]
    db.executemany("INSERT OR IGNORE INTO covered_by VALUES (?, ?)", rows)


def is_covered(db: sqlite3.Connection, target: Target, also: Collection[str]) -> bool:
    """By its URL alone, which need not be in the ledger. `also` holds the file's entries."""
    keys = list(covering_keys(target))
    query = "SELECT 1 FROM optouts WHERE entry IN (SELECT value FROM json_each(?))"
    in_file = any(key in also for key in keys)
    return in_file or bool(db.execute(query, (json.dumps(keys),)).fetchone())


def has_opted_out(db: sqlite3.Connection, endpoint: int, also: Iterable[str] = ()) -> bool:
    """By its own URL, or by one that it has redirected to."""
    query = f"{OPTED_OUT} AND endpoint = :id"
    return bool(db.execute(query, {"id": endpoint} | as_also(also)).fetchone())


def forget_covered(db: sqlite3.Connection, entries: Iterable[str]) -> None:
    query = (
        "SELECT DISTINCT id FROM covered_by JOIN endpoints ON id = endpoint"
        " WHERE entry IN (SELECT value FROM json_each(:also)) AND at IS NOT NULL"
    )
    for (endpoint,) in db.execute(query, as_also(entries)).fetchall():
        forget(db, endpoint)


def forget(db: sqlite3.Connection, endpoint: int) -> None:
    blanks = ", ".join(
        f"{name} = NULL" for name in (*LATEST, "standing", "shortcut", "alive_at", "uptime")
    )
    with transaction(db):
        for table in HISTORY:
            db.execute(f"DELETE FROM {table} WHERE endpoint = ?", (endpoint,))
        db.execute(f"UPDATE endpoints SET {blanks} WHERE id = ?", (endpoint,))
