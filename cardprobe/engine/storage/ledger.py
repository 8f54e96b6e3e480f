"""The ledger: what outlives a run. It holds the opt-outs, the monitor's history and the census."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from filelock import BaseFileLock

from cardprobe.core.errors import InputError
from cardprobe.core.text import timestamp
from cardprobe.core.urls import BadUrl
from cardprobe.engine.inputs.typed import parse_entry
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage import alert_tables, change_tables, log_tables, watch_tables
from cardprobe.engine.storage import census_tables as census
from cardprobe.engine.storage import monitor_tables as monitor
from cardprobe.engine.storage.database import Schema, open_database, open_read_only, transaction
from cardprobe.engine.storage.erasure import forget_covered
from cardprobe.engine.storage.locks import take_lock
from cardprobe.engine.storage.log import log_records
from cardprobe.engine.terminal import warn

_VERSION_1 = """
CREATE TABLE optouts (
    entry TEXT PRIMARY KEY,
    source TEXT NOT NULL,       -- request, dns or robots
    added_at TEXT NOT NULL,
    note TEXT
);
"""

_VERSION_5 = change_tables.TABLES + watch_tables.TABLES + alert_tables.TABLES + log_tables.TABLES
_MIGRATIONS = [
    _VERSION_1,
    monitor.TABLES + census.TABLES,
    census.VERSION_3,
    census.VERSION_4,
    _VERSION_5,
]
_FIRST_WITH_LOG = 5


def _start_log(db: sqlite3.Connection, path: Path, old_version: int) -> None:
    if old_version < _FIRST_WITH_LOG:
        from cardprobe.engine.storage.log_key import adopt_key  # slow to import, and needed once

        # This release takes these locks only after the upgrade, so a holder is an earlier one.
        for command in "watch", "harvest":
            if _lock_path(path, command).exists():  # it would go on storing events unlogged
                lock_ledger(path, command, ", and must stop before an upgrade").release()
        adopt_key(db, path)
        log_records(db)


SCHEMA = Schema("ledger", int.from_bytes(b"cpLG"), _MIGRATIONS, _start_log)


@dataclass(frozen=True, slots=True)
class OptOutEntry:
    """A line of `cardprobe optout list --json`."""

    entry: str
    source: str
    """A `Source`, or `file` for an entry of CARDPROBE_OPTOUT_FILE."""
    added_at: str | None
    """None for an entry of the file."""
    note: str | None


class Ledger:
    """An open ledger and its opt-outs. The features reach their own tables through `db`."""

    def __init__(self, path: Path, schema: Schema = SCHEMA) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"can't open the ledger {path}: {error.strerror}") from None
        try:
            self.db: sqlite3.Connection = open_database(path, schema)
        except InputError as error:
            self.db = _without_upgrade(path, error)
        self._widen_wildcards()

    def optouts(self) -> list[OptOutEntry]:
        query = "SELECT entry, source, added_at, note FROM optouts ORDER BY entry"
        return [OptOutEntry(*row) for row in self.db.execute(query)]

    def add_optout(self, entry: str, source: Source, note: str | None = None) -> None:
        """Adds a key and erases what it covers. DNS or robots.txt never replaces a request."""
        with transaction(self.db):
            self.db.execute(
                "INSERT INTO optouts VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
                " SET source = excluded.source, note = coalesce(excluded.note, note)"
                " WHERE excluded.source = 'request'",
                (entry, source.value, timestamp(time.time()), note),
            )
            forget_covered(self.db, [entry])

    def remove_optout(self, entry: str) -> bool:
        return self.db.execute("DELETE FROM optouts WHERE entry = ?", (entry,)).rowcount > 0

    def changes_by_others(self) -> int:
        """A number that moves whenever another process writes."""
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])

    def close(self) -> None:
        self.db.close()

    def _widen_wildcards(self) -> None:
        """Older ledgers hold `a.example/mcp/*` as a literal path, which covers nothing."""
        query = "SELECT entry FROM optouts WHERE source = 'request' AND entry GLOB '*%[27][AB]*'"
        for (stored,) in self.db.execute(query).fetchall():
            with suppress(BadUrl):
                if (key := parse_entry(f"https://{stored}").key) != stored:
                    update = "UPDATE OR REPLACE optouts SET entry = ? WHERE entry = ?"
                    self.db.execute(update, (key, stored))
                    warn(f"the opt-out {unquote(stored)} is now read as all of {key}")


@contextmanager
def using_ledger(path: Path | None, *, must_exist: bool = False) -> Iterator[Ledger]:
    """Opens the ledger for a short command, and turns its failures into InputError."""
    assert path is not None
    if must_exist:
        _require(path)
    try:
        with closing(Ledger(path)) as ledger:
            yield ledger
    except sqlite3.Error as error:
        raise InputError(cannot_use(path, error)) from None


def lock_ledger(path: Path, command: str, hint: str = "") -> BaseFileLock:
    """Keeps out a second copy of the command, which would send every request twice."""
    busy = f"another `{command}` is running on {path}{hint}"
    try:
        return take_lock(_lock_path(path, command), busy)
    except OSError as error:
        raise InputError(cannot_use(path, error)) from None


def _lock_path(path: Path, command: str) -> Path:
    return Path(f"{path.resolve()}.{command}.lock")


def cannot_use(path: Path, error: Exception) -> str:
    return f"can't use the ledger {path}: {getattr(error, 'strerror', None) or error}"


def read_ledger(path: Path) -> sqlite3.Connection:
    """A connection that can't write. A ledger of an earlier version is upgraded first."""
    _require(path)
    db, current = open_read_only(path, SCHEMA)
    if not current:
        Ledger(path).close()
    return db


def has_log(db: sqlite3.Connection) -> bool:
    return _version_of(db) >= _FIRST_WITH_LOG


def read_as_upgraded(db: sqlite3.Connection) -> bool:
    """Lets this connection read a version 4 ledger, by empty stand-ins for what version 5 adds.

    Returns False for any other version.
    """
    if _version_of(db) != _FIRST_WITH_LOG - 1:
        return False
    db.execute("PRAGMA temp_store = MEMORY")
    for statement in _VERSION_5.split(";\n"):
        if statement.lstrip().startswith("CREATE TABLE"):
            db.execute(statement.replace("CREATE", "CREATE TEMP", 1))
    added = re.findall(r"ALTER TABLE endpoints ADD COLUMN (\w+)", _VERSION_5)
    nulls = ", ".join(f"NULL AS {column}" for column in added)
    db.execute(f"CREATE TEMP VIEW endpoints AS SELECT *, {nulls} FROM main.endpoints")
    db.execute("PRAGMA query_only = ON")
    return True


def _without_upgrade(path: Path, error: InputError) -> sqlite3.Connection:
    """A ledger that can't be upgraded, such as another user's, is still of use to a reader."""
    with suppress(InputError, sqlite3.Error):
        db, _ = open_read_only(path, SCHEMA)
        if read_as_upgraded(db):
            warn(f"the ledger is not upgraded, and can only be read: {error}")
            return db
        db.close()
    raise error


def _version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _require(path: Path) -> None:
    if not path.exists():
        raise InputError(f"there is no ledger at {path}; `cardprobe watch` or `harvest` makes one")
