"""Another person's ledger, copied and checked so that it can be imported."""

import json
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from cardprobe.core.errors import InputError
from cardprobe.core.urls import parse_url
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage.database import open_read_only, unpack
from cardprobe.engine.storage.erasure import HISTORY
from cardprobe.engine.storage.ledger import SCHEMA, Ledger
from cardprobe.engine.storage.log import DAMAGE
from cardprobe.monitor.events import describe
from cardprobe.monitor.figures import DAY_MS
from cardprobe.monitor.observation import kept_of
from cardprobe.protocol.states import REASONS, State

_UNREADABLE: tuple[type[Exception], ...] = (sqlite3.DatabaseError, *DAMAGE)
_WITHOUT_LOG = replace(SCHEMA, finish=None)  # what is imported goes into our own
_MAX_SKEW_MS = 3_600_000
_TIMES = (
    *(("endpoints", column) for column in ("at", "since", "alive_at")),
    *((table, "at") for table in ("observations", "events", "corrections")),
    ("corrections", "made_at"),
    ("days", f"day * {DAY_MS}"),
)


@contextmanager
def checked_copy(path: Path) -> Iterator[Ledger]:
    """Opens a checked copy. The original may be in use, or of an older version, and stays so."""
    if not path.is_file():
        raise InputError(f"there is no ledger at {path}")
    source, _ = open_read_only(path, SCHEMA)
    with closing(source), tempfile.TemporaryDirectory(prefix="cardprobe-") as folder:
        copied = Path(folder, "ledger.sqlite")
        try:
            if not source.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise InputError(f"{path} is not a cardprobe ledger")
            with closing(sqlite3.connect(copied)) as copy:
                source.backup(copy)
        except sqlite3.Error as error:
            raise InputError(f"can't copy the ledger {path}: {error}") from None
        with closing(Ledger(copied, _WITHOUT_LOG)) as ledger:
            if fault := _fault_of(ledger):
                raise InputError(f"the ledger {path} can't be imported: {fault}")
            yield ledger


def _fault_of(theirs: Ledger) -> str | None:
    """Why the ledger can't be imported, if so. A bad row, once taken, would stay for good."""
    latest = time.time() * 1000 + _MAX_SKEW_MS
    try:
        for table in ("endpoints", *HISTORY):
            if theirs.db.execute(_misfits(theirs.db, table)).fetchone():
                return f"its table {table} is damaged"
        _read_everything(theirs)
        for table, time_ in _TIMES:
            query = f"SELECT 1 FROM {table} WHERE {time_} NOT BETWEEN 0 AND ?"
            if theirs.db.execute(query, (latest,)).fetchone():
                return "it has times from the future or the far past; is one of the clocks wrong?"
    except _UNREADABLE as error:
        return f"it is damaged ({error!r})"
    return None


def _misfits(db: sqlite3.Connection, table: str) -> str:
    """A query for rows of the wrong types, or from no known vantage."""
    columns = db.execute("SELECT name, lower(type) FROM pragma_table_info(?)", (table,)).fetchall()
    tests = [f"typeof([{name}]) NOT IN ('{kind}', 'null')" for name, kind in columns]
    if ("vantage", "integer") in columns:
        tests.append("vantage NOT IN (SELECT id FROM vantages)")
    return f"SELECT 1 FROM {table} WHERE {' OR '.join(tests)}"


def _read_everything(theirs: Ledger) -> None:
    """Raises where a value is not what its readers expect."""
    rows = theirs.db.execute
    for (reason,) in rows("SELECT DISTINCT reason FROM observations"):
        REASONS[reason]
    for kind, details in rows("SELECT kind, details FROM events"):
        describe(json.loads(details) | {"kind": kind})
    for url, domains, state in rows("SELECT url, domains, state FROM endpoints"):
        parse_url(url), "".join(json.loads(domains)), state and State(state)
    for (line,) in rows("SELECT line FROM readings"):
        kept_of(unpack(line))
    for (tools,) in rows("SELECT tools FROM surfaces"):
        list(map(dict, unpack(tools)))
    for listed in theirs.optouts():
        Source(listed.source), parse_url("https://" + listed.entry)
