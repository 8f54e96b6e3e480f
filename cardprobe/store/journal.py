"""The journal is the truth about a run. Every other file in the folder is written from it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from cardprobe.store.database import Schema, open_database, transaction

JOURNAL_FILE = "journal.sqlite"

_VERSION_1 = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE cards (
    sample TEXT NOT NULL,
    domain TEXT NOT NULL,
    url BLOB,
    final_url BLOB,
    sha256 TEXT NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (sample, domain)
);
CREATE TABLE targets (
    id INTEGER PRIMARY KEY,     -- the order of asking
    url BLOB NOT NULL UNIQUE,
    domains TEXT NOT NULL,      -- JSON list
    state TEXT NOT NULL,        -- new, waiting, done or opted_out
    due REAL,                   -- when a waiting URL may be asked again
    fault TEXT                  -- what on this machine kept it from being asked
);
CREATE INDEX targets_waiting ON targets (due, id) WHERE state = 'waiting';
CREATE TABLE asks (
    id INTEGER PRIMARY KEY,
    target INTEGER NOT NULL REFERENCES targets,
    attempt INTEGER NOT NULL,
    status INTEGER,
    line TEXT NOT NULL,         -- its line of replies.jsonl
    UNIQUE (target, attempt)
);
CREATE TABLE endpoints (
    id INTEGER PRIMARY KEY,     -- the order of asking
    url BLOB NOT NULL UNIQUE,
    domains TEXT NOT NULL,      -- JSON list
    finished INTEGER NOT NULL DEFAULT 0,
    answered INTEGER NOT NULL DEFAULT 0,
    line TEXT                   -- its line of endpoints.jsonl
);
CREATE INDEX endpoints_unfinished ON endpoints (id) WHERE NOT finished;
CREATE TABLE domains (id INTEGER PRIMARY KEY, domain TEXT NOT NULL, rank INTEGER);
CREATE TABLE scanned (
    id INTEGER PRIMARY KEY REFERENCES domains,
    finished INTEGER NOT NULL,
    found INTEGER,
    reason TEXT,
    line TEXT NOT NULL          -- its line of cards.jsonl
);
CREATE TABLE captures (domain TEXT PRIMARY KEY, line TEXT NOT NULL);
"""

SCHEMA = Schema("run journal", int.from_bytes(b"cpRJ"), [_VERSION_1])


class Journal:
    def __init__(self, folder: Path) -> None:
        self.db: sqlite3.Connection = open_database(folder / JOURNAL_FILE, SCHEMA)

    def fact(self, name: str, default: Any = None) -> Any:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else default

    def set_fact(self, name: str, value: Any) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def pages(self, columns: str, table: str, where: str = "1") -> Iterator[Any]:
        """Rows by id, which is the first column. The caller may write between them."""
        query = f"SELECT {columns} FROM {table} WHERE id > ? AND {where} ORDER BY id LIMIT 64"
        after = 0
        while rows := self.db.execute(query, (after,)).fetchall():
            yield from rows
            after = rows[-1][0]

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self.db)

    def close(self) -> None:
        self.db.close()
