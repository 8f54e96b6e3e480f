"""Stores a correction beside an observation. The observation itself is never edited."""

import re
import sqlite3
from datetime import UTC, datetime
from typing import Any, TypedDict

from cardprobe.core.errors import InputError
from cardprobe.core.masking import mask_text, mask_url
from cardprobe.core.text import timestamp
from cardprobe.core.urls import target_of
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.log import logging_new
from cardprobe.engine.storage.published import observation_id as observation_id
from cardprobe.monitor.figures import DAYS_KEPT_WHOLE
from cardprobe.monitor.observation import public_id
from cardprobe.protocol.states import REASONS

_ID = re.compile(r"([0-9a-f]{16})(?:-([0-9]{1,15})-(.+))?")


class CorrectionLine(TypedDict):
    """The line of `correct --json`."""

    observation: str  # its id
    url: str
    at: str  # when it was observed
    vantage: str
    recorded_state: str
    state: str | None  # what the reading should have been
    note: str
    made_at: str


def add_correction(
    db: sqlite3.Connection,
    named: str,
    note: str,
    *,
    state: str | None = None,
    at: str | None = None,
    vantage: str | None = None,
    now: float,
) -> CorrectionLine:
    """Corrects the observation with this id, or the latest of an endpoint's id or URL."""
    with transaction(db), logging_new(db):
        endpoint, key, url, seen_at, vantage_id, vantage, reason = _find(db, named, at, vantage)
        row = endpoint, seen_at, vantage_id, round(now * 1000), state, note
        db.execute("INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?)", row)
    return {
        "observation": observation_id(key, seen_at, vantage),
        "url": mask_url(url),
        "at": timestamp(seen_at / 1000),
        "vantage": vantage,
        "recorded_state": REASONS[reason].state.value,
        "state": state,
        "note": mask_text(note),
        "made_at": timestamp(now),
    }


def _find(db: sqlite3.Connection, named: str, at: str | None, vantage: str | None) -> Any:
    first, last = _span(at) if at else (0, 2**62)
    if match := _ID.fullmatch(named):
        key = match[1]
        if match[2]:
            first = last = int(match[2])
            vantage = match[3]
    elif target := target_of(named):
        key = public_id(target.url)
    else:
        raise InputError(f"{named!r} is not an observation's id, nor an endpoint's id or URL")
    if not db.execute("SELECT 1 FROM endpoints WHERE public_id = ?", (key,)).fetchone():
        raise InputError(f"the ledger has no endpoint {named}")
    found = db.execute(
        "SELECT endpoint, public_id, url, o.at, o.vantage, name, o.reason FROM observations o"
        " JOIN endpoints ON endpoints.id = endpoint JOIN vantages ON vantages.id = o.vantage"
        " WHERE public_id = ? AND o.at BETWEEN ? AND ? AND name = coalesce(?, name)"
        " ORDER BY o.at DESC LIMIT 2",
        (key, first, last, vantage),
    ).fetchall()
    if not found:
        raise InputError(
            f"the ledger has no such observation of {named}; "
            f"after {DAYS_KEPT_WHOLE} days only each day's sums are kept"
        )
    if at and len(found) > 1:
        raise InputError(f"more than one observation was made at {at}; give its id instead")
    return found[0]


def _span(typed: str) -> tuple[int, int]:
    """Returns the first and last millisecond of a time given to the minute or the second."""
    try:
        moment = datetime.fromisoformat(typed)
    except ValueError:
        moment = None
    clock = re.search(r"[T ]\d\d:\d\d(:\d\d)?(\.\d+)?", typed)
    if moment is None or clock is None:
        raise InputError(f"--at takes a time such as 2026-12-01T09:30:00Z, not {typed!r}")
    first = round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
    return first, first + (0 if clock[2] else 999 if clock[1] else 59_999)
