"""Reads and stores what is remembered of an endpoint to notice its changes."""

import sqlite3
from dataclasses import fields

from cardprobe.engine.storage.database import pack, unpack
from cardprobe.monitor.changes.baseline import Baseline, baseline_of


def read_baseline(db: sqlite3.Connection, endpoint: int) -> Baseline | None:
    row = db.execute("SELECT known FROM baselines WHERE endpoint = ?", (endpoint,)).fetchone()
    return Baseline(**unpack(row[0])) if row else None


def first_baseline(db: sqlite3.Connection, endpoint: int) -> Baseline:
    """Starts from this ledger's own last reading. An imported one has no standing."""
    row = db.execute(
        "SELECT line FROM readings JOIN endpoints ON id = endpoint"
        " WHERE id = ? AND standing IS NOT NULL",
        (endpoint,),
    ).fetchone()
    return baseline_of(unpack(row[0])) if row else Baseline()


def store_baseline(db: sqlite3.Connection, endpoint: int, baseline: Baseline) -> None:
    known = {field.name: getattr(baseline, field.name) for field in fields(baseline)}
    db.execute("INSERT OR REPLACE INTO baselines VALUES (?, ?)", (endpoint, pack(known)))
