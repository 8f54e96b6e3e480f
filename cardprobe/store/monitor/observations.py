"""An endpoint's observations, and their sums by day."""

import sqlite3
from dataclasses import astuple
from typing import Any

from cardprobe.monitor.figures import DAY_MS, oldest_kept, sum_up
from cardprobe.monitor.observation import Observation
from cardprobe.protocol.states import REASONS

COLUMNS = "at, reason, up, alive, latency_ms, requests, covers"
KEEP_FULLER_DAY = (
    "INSERT INTO days VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
    " (up, down, unknown, observed_seconds, median_ms, p95_ms) = (excluded.up, excluded.down,"
    " excluded.unknown, excluded.observed_seconds, excluded.median_ms, excluded.p95_ms)"
    " WHERE excluded.up + excluded.down + excluded.unknown > up + down + unknown"
)


def observation_of(row: Any) -> Observation:
    """From COLUMNS."""
    at, reason, up, alive, *numbers = row
    return Observation(at, REASONS[reason], None if up is None else bool(up), bool(alive), *numbers)


def add_observation(db: sqlite3.Connection, endpoint: int, vantage: int, new: Observation) -> None:
    db.execute(
        f"INSERT INTO observations (endpoint, vantage, {COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?)",
        (endpoint, vantage, *astuple(new)),
    )
    day = new.at // DAY_MS
    rows = db.execute(
        f"SELECT {COLUMNS} FROM observations"
        " WHERE endpoint = ? AND at >= ? AND at < ? AND vantage = ?",
        (endpoint, day * DAY_MS, (day + 1) * DAY_MS, vantage),
    )
    sums = sum_up(map(observation_of, rows))
    db.execute(KEEP_FULLER_DAY, (endpoint, day, vantage, *astuple(sums)))
    roll_up(db, endpoint, new.at)


def roll_up(db: sqlite3.Connection, endpoint: int, now: int) -> None:
    """Their days' sums are kept already. One that has a correction stays whole."""
    db.execute(
        "DELETE FROM observations WHERE endpoint = :id AND at < :oldest AND (at, vantage) NOT IN"
        " (SELECT at, vantage FROM corrections WHERE endpoint = :id)",
        {"id": endpoint, "oldest": oldest_kept(now)},
    )
