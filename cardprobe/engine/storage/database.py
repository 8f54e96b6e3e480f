"""SQLite as the stores use it: WAL, a version in `user_version`, and migrations."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardprobe.core.errors import InputError

STORAGE_ERRORS = (OSError, sqlite3.DatabaseError)
_BUSY_SECONDS = 60


@dataclass(frozen=True)
class Schema:
    name: str
    application_id: int
    migrations: Sequence[str]
    """The script at index N takes a file from version N to N + 1. Released ones never change."""
    finish: Callable[[sqlite3.Connection, Path, int], None] | None = None
    """What SQL can't do. It follows the scripts in their transaction, given the old version."""


def open_database(path: Path, schema: Schema) -> sqlite3.Connection:
    """Creates or upgrades the file. One of another kind, or a newer one, is refused untouched."""
    with _opening(path, schema, "rwc") as db:
        outdated = _version(db, path, schema) < len(schema.migrations)
        try:
            db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError:  # it does not wait for another process that makes the file
            with transaction(db):
                pass
            db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")  # survives kill -9; a power cut may cost a moment
        if outdated:
            _migrate(db, path, schema)
        return db


def open_read_only(path: Path, schema: Schema) -> tuple[sqlite3.Connection, bool]:
    """A connection that can't write, and whether the file is of the current version."""
    with _opening(path, schema, "ro") as db:
        return db, _version(db, path, schema) == len(schema.migrations)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Commits the block, or rolls it back. Inside another transaction, it joins that one."""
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
    """A string as a BLOB, since a stranger's may hold lone surrogates and SQLite's text can't."""
    return text.encode("utf-8", "surrogatepass")


def from_key(key: bytes) -> str:
    return key.decode("utf-8", "surrogatepass")


def pack(value: Any) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode())


def unpack(packed: bytes) -> Any:
    return json.loads(zlib.decompress(packed))


@contextmanager
def _opening(path: Path, schema: Schema, mode: str) -> Iterator[sqlite3.Connection]:
    """A new connection, which stays open unless the block fails."""
    address = f"{path.absolute().as_uri()}?mode={mode}"
    try:
        with ExitStack() as on_failure:
            db = sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
            yield on_failure.enter_context(closing(db))
            on_failure.pop_all()
    except sqlite3.Error as error:
        raise InputError(f"can't open the {schema.name} {path}: {error}") from None


def _migrate(db: sqlite3.Connection, path: Path, schema: Schema) -> None:
    with transaction(db):
        # Read again under the lock: another process may have just done this.
        version = _version(db, path, schema)
        for script in schema.migrations[version:]:
            for statement in script.split(";\n"):
                db.execute(statement)
        if schema.finish:
            schema.finish(db, path, version)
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
