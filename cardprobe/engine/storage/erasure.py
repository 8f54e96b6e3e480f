"""Finds the endpoints that have opted out, and erases all of each but its URL."""

import json
import sqlite3
from collections.abc import Collection, Iterable

from cardprobe.core.urls import Target
from cardprobe.engine.politeness.optout import covering_keys
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.log import log_erasure

OPTED_OUT = (
    "SELECT endpoint FROM covered_by WHERE entry IN"
    " (SELECT entry FROM optouts UNION ALL SELECT value FROM json_each(:file_optouts))"
)
"""The ids of the endpoints on the list. Its parameters come from `optout_params`."""

HISTORY = ("readings", "surfaces", "observations", "days", "events", "corrections")
LATEST = (
    *("at", "vantage", "state", "reason", "up", "alive", "unconfirmed", "since", "revision"),
    *("server_name", "latency_ms"),
)


def optout_params(entries: Iterable[str]) -> dict[str, str]:
    return {"file_optouts": json.dumps(list(entries))}


def cover(db: sqlite3.Connection, endpoint: int, entries: Iterable[str]) -> None:
    rows = [(entry, endpoint) for entry in entries]
    db.executemany("INSERT OR IGNORE INTO covered_by VALUES (?, ?)", rows)


def is_covered(db: sqlite3.Connection, target: Target, file_optouts: Collection[str]) -> bool:
    """Whether the list covers this URL, which need not be in the ledger."""
    keys = list(covering_keys(target))
    query = "SELECT 1 FROM optouts WHERE entry IN (SELECT value FROM json_each(?))"
    in_file = any(key in file_optouts for key in keys)
    return in_file or bool(db.execute(query, (json.dumps(keys),)).fetchone())


def has_opted_out(db: sqlite3.Connection, endpoint: int, file_optouts: Iterable[str] = ()) -> bool:
    """Whether the list covers the endpoint's URL, or one that it has redirected to."""
    query = f"{OPTED_OUT} AND endpoint = :id"
    return bool(db.execute(query, {"id": endpoint} | optout_params(file_optouts)).fetchone())


def forget_covered(db: sqlite3.Connection, entries: Iterable[str]) -> None:
    query = (
        "SELECT DISTINCT id FROM covered_by JOIN endpoints ON id = endpoint"
        " WHERE entry IN (SELECT value FROM json_each(:file_optouts))"
        " AND (at IS NOT NULL OR EXISTS (SELECT 1 FROM events WHERE endpoint = id))"
    )
    for (endpoint,) in db.execute(query, optout_params(entries)).fetchall():
        forget(db, endpoint)


def forget(db: sqlite3.Connection, endpoint: int) -> None:
    blanks = ", ".join(
        f"{name} = NULL" for name in (*LATEST, "standing", "shortcut", "alive_at", "uptime")
    )
    with transaction(db):
        for table in HISTORY:
            db.execute(f"DELETE FROM {table} WHERE endpoint = ?", (endpoint,))
        log_erasure(db, endpoint)
        db.execute(f"UPDATE endpoints SET {blanks} WHERE id = ?", (endpoint,))
