"""Appends events, corrections and erasures to the log, in the caller's transaction."""

import hashlib
import json
import secrets
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from cardprobe.core.digest import representable
from cardprobe.core.jsontext import Json
from cardprobe.engine.storage import log_format, published
from cardprobe.engine.storage.database import pack, unpack
from cardprobe.engine.storage.log_format import part_of, salt_for
from cardprobe.engine.storage.log_tree import StoredTree
from cardprobe.engine.terminal import warn

DAMAGE = (ValueError, LookupError, TypeError, AttributeError, zlib.error)
"""What reading a damaged row raises."""


@contextmanager
def logging_new(db: sqlite3.Connection) -> Iterator[None]:
    """Logs the events and corrections that the block inserts."""
    last = db.execute(
        "SELECT (SELECT coalesce(max(seq), 0) FROM events),"
        " (SELECT coalesce(max(rowid), 0) FROM corrections)"
    ).fetchone()
    yield
    log_records(db, *last)


def log_records(db: sqlite3.Connection, after_event: int = 0, after_correction: int = 0) -> None:
    """Logs the events, and then the corrections, that come after these rows."""
    tree = StoredTree(db)
    query = (
        f"SELECT endpoint, {published.EVENT_COLUMNS}, exchanges {published.FROM_EVENTS}"
        " WHERE seq > ? ORDER BY seq"
    )
    for endpoint, *row in db.execute(query, (after_event,)):
        try:
            event = representable(published.event(row[:-1]))
        except DAMAGE as error:  # no feed can give it either
            warn(f"event {row[0]} is damaged, and is not logged: {error!r}")
            continue
        values = log_format.fields_of(event)
        for name, stored in named_exchanges(row).items():
            with suppress(*DAMAGE):
                values[name] = log_format.exchange_value(published.exchange(stored))
        _append(db, tree, (endpoint, event["seq"], None), event["endpoint"], row, values)
    query = (
        f"SELECT endpoint, {published.CORRECTION_COLUMNS} {published.FROM_CORRECTIONS}"
        " WHERE c.rowid > ? ORDER BY c.rowid"
    )
    for endpoint, *row in db.execute(query, (after_correction,)):
        made = published.correction(row)
        record = endpoint, None, log_format.correction_name(made)
        _append(db, tree, record, row[0], row, log_format.correction_fields(made))


def log_erasure(db: sqlite3.Connection, endpoint: int) -> None:
    """Erases what ties the endpoint's leaves to their content, and logs that, if there was any."""
    if db.execute("DELETE FROM log_openings WHERE endpoint = ?", (endpoint,)).rowcount:
        (key,) = db.execute("SELECT public_id FROM endpoints WHERE id = ?", (endpoint,)).fetchone()
        StoredTree(db).append_entry(log_format.leaf("erasure", key))


def stored_digest(row: Any) -> bytes:
    """Tells a row that was edited from one that a later release only publishes differently."""
    return hashlib.sha256(json.dumps(list(row), default=bytes.hex).encode()).digest()


def named_exchanges(row: Any) -> dict[str, Json]:
    """An event's stored exchanges by the names of their parts. They end a row of EVENT_COLUMNS."""
    _, _, url, *_, packed = row
    try:
        kept = enumerate(representable(unpack(packed)) if packed else [])
        return {log_format.exchange_name(at, each, url): each for at, each in kept}
    except DAMAGE:  # an import may bring anything
        return {}


def _append(
    db: sqlite3.Connection,
    tree: StoredTree,
    record: tuple[int, int | None, str | None],
    key: str,
    row: Any,
    values: Json,
) -> None:
    """`record` is the endpoint, then the event's `seq` or the correction's name."""
    secret = secrets.token_bytes(32)
    parts = {name: part_of(value, salt_for(name, secret)) for name, value in values.items()}
    size = tree.append_entry(log_format.leaf("correction" if record[2] else "event", key, parts))
    db.execute(
        "INSERT OR REPLACE INTO log_openings VALUES (?, ?, ?, ?, ?, ?, ?)",
        (size - 1, *record, secret, stored_digest(row), pack(parts)),
    )
