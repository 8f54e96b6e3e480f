"""Takes in the registry's rows, and keeps the place of the pass over its listing.

An entry that can't be read, or has vanished, leaves an unknown `registry` fact under its name.
Until it is read again, what the ledger holds of it is out of date, and no pass confirms it.
"""

import json
import sqlite3
from dataclasses import asdict, replace

from cardprobe.census.entry import EntryStatus, ServerEntry
from cardprobe.census.facts import Fact, FactKind
from cardprobe.census.sources.registry import Pass
from cardprobe.census.sources.rows import Row
from cardprobe.census.store.records import bookmark, put_entry, put_fact, set_bookmark
from cardprobe.census.store.wanted import fresh_span
from cardprobe.engine.storage.remotes import UNDER_WAY

COMPLETED = "completed registry pass"

_READABLE = "name NOT IN (SELECT subject FROM facts WHERE kind = 'registry')"


def stored_pass(db: sqlite3.Connection, which: str, source: str) -> Pass | None:
    """Returns the stored pass, unless it was over another registry."""
    fields = bookmark(db, which)
    return Pass(**fields) if fields and fields["source"] == source else None


def keep_place(db: sqlite3.Connection, under_way: Pass | None) -> None:
    set_bookmark(db, UNDER_WAY, under_way and asdict(under_way))


def complete(db: sqlite3.Connection, done: Pass) -> None:
    """Ends a pass. An entry that a pass over the changes did not bring is confirmed unchanged."""
    db.execute(
        "UPDATE servers SET observed_at = :began WHERE source = :source AND"
        f" observed_at >= :confirms_from AND observed_at < :began AND {_READABLE}",
        asdict(done),
    )
    if done.after is None:
        query = f"SELECT name FROM servers WHERE source = ? AND observed_at < ? AND {_READABLE}"
        for (name,) in db.execute(query, (done.source, done.began)).fetchall():
            note_vanished(db, name, done.source, done.began)
    set_bookmark(db, COMPLETED, asdict(done))
    keep_place(db, None)


def note_vanished(db: sqlite3.Connection, name: str, source: str, at: str) -> None:
    why = "the registry no longer lists it"
    if held(db, name):
        put_fact(db, Fact(FactKind.REGISTRY, name, source, attempted_at=at, why_unknown=why))


def held(db: sqlite3.Connection, name: str | None) -> ServerEntry | None:
    return held_with_source(db, name)[0]


def held_with_source(
    db: sqlite3.Connection, name: str | None
) -> tuple[ServerEntry, str] | tuple[None, None]:
    row = db.execute("SELECT entry, source FROM servers WHERE name = ?", (name,)).fetchone()
    return (ServerEntry.from_json(json.loads(row[0])), row[1]) if row else (None, None)


def is_current(db: sqlite3.Connection, name: str, source: str) -> bool:
    query = (
        "SELECT 1 FROM servers JOIN documents ON server = id"
        " WHERE name = ? AND source = ? AND observed_at BETWEEN ? AND ?"
    )
    return bool(db.execute(f"{query} AND {_READABLE}", (name, source, *fresh_span())).fetchone())


def take_row(db: sqlite3.Connection, row: Row, source: str, at: str) -> ServerEntry | None:
    """Stores a row, and returns its entry if it has one."""
    entry = row.entry
    if entry is None and row.deleted and (before := held(db, row.name)):
        entry = replace(before, status=EntryStatus.DELETED.value, status_message=row.status_message)
    if entry:
        put_entry(db, entry, source, at, row.document)
        db.execute("DELETE FROM facts WHERE kind = 'registry' AND subject = ?", (entry.name,))
    elif row.name:
        why = f"the registry's entry is malformed: {row.fault}"
        put_fact(db, Fact(FactKind.REGISTRY, row.name, source, attempted_at=at, why_unknown=why))
    return entry
