"""The ledger: what outlives a run. It holds the opt-outs."""

import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path

from cardprobe.errors import InputError
from cardprobe.politeness.optout import Source
from cardprobe.store.database import Schema, open_database
from cardprobe.text import timestamp

_VERSION_1 = """
CREATE TABLE optouts (
    entry TEXT PRIMARY KEY,
    source TEXT NOT NULL,       -- request, dns or robots
    added_at TEXT NOT NULL,
    note TEXT
);
"""

SCHEMA = Schema("ledger", int.from_bytes(b"cpLG"), [_VERSION_1])


@dataclass(frozen=True, slots=True)
class OptOutEntry:
    entry: str
    source: str
    added_at: str | None
    note: str | None


class Ledger:
    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"can't open the ledger {path}: {error.strerror}") from None
        self.db: sqlite3.Connection = open_database(path, SCHEMA)

    def optouts(self) -> list[OptOutEntry]:
        query = "SELECT entry, source, added_at, note FROM optouts ORDER BY entry"
        return [OptOutEntry(*row) for row in self.db.execute(query)]

    def add_optout(self, entry: str, source: Source, note: str | None = None) -> None:
        """A person's request outranks what was found, and is never replaced by it."""
        self.db.execute(
            "INSERT INTO optouts VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET source = excluded.source, note = coalesce(excluded.note, note)"
            " WHERE excluded.source = 'request'",
            (entry, source.value, timestamp(time.time()), note),
        )

    def remove_optout(self, entry: str) -> bool:
        return self.db.execute("DELETE FROM optouts WHERE entry = ?", (entry,)).rowcount > 0

    def changes_by_others(self) -> int:
        """A number that moves whenever another process writes."""
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

    def close(self) -> None:
        self.db.close()
