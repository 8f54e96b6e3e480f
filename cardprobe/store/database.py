"""SQLite as the stores use it: WAL, a version in `user_version`, and migrations."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cardprobe.errors import InputError

_BUSY_SECONDS = 60


@dataclass(frozen=True)
class Schema:
    name: str
    application_id: int
    migrations: Sequence[str]
    """The script at index N takes a file from version N to N + 1. Released ones never change."""


def open_database(path: Path, schema: Schema) -> sqlite3.Connection:
    """Creates or upgrades the file. One of another kind, or a newer one, is refused untouched."""
    try:
        db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            _prepare(db, path, schema)
        except BaseException:
            db.close()
            raise
    except sqlite3.Error as error:
        raise InputError(f"can't open the {schema.name} {path}: {error}") from None
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Inside another, it is part of that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def as_key(text: str) -> bytes:
    """A stranger's string may hold lone surrogates, which SQLite's text can't."""
    return text.encode("utf-8", "surrogatepass")


def from_key(key: bytes) -> str:
    return key.decode("utf-8", "surrogatepass")


def _prepare(db: sqlite3.Connection, path: Path, schema: Schema) -> None:
    outdated = _version(db, path, schema) < len(schema.migrations)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = NORMAL")  # survives kill -9; a power cut may cost a moment
    if not outdated:
        return
    with transaction(db):
        # Read again under the lock: another process may have just done this.
        for script in schema.migrations[_version(db, path, schema) :]:
            for statement in script.split(";\n"):
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {schema.application_id}")
        db.execute(f"PRAGMA user_version = {len(schema.migrations)}")


def _version(db: sqlite3.Connection, path: Path, schema: Schema) -> int:
    application_id, version, tables = db.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application_id != schema.application_id:
        raise InputError(f"{path} is not a cardprobe {schema.name}")
    if version > len(schema.migrations):
        raise InputError(
            f"{path} is a version {version} {schema.name}, from a newer cardprobe: upgrade"
        )
    return int(version)
