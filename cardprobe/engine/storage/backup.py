"""Copies a ledger, even one that is in use, into a single file."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from cardprobe.core.errors import InputError
from cardprobe.engine.storage.database import open_read_only
from cardprobe.engine.storage.ledger import SCHEMA

_SQLITE_SUFFIXES = ("-wal", "-shm", "-journal")


def back_up(ledger: Path, copy: Path, *, replace: bool = False) -> None:
    """Writes the copy whole or not at all, for its owner only. The ledger is not upgraded."""
    try:
        if not ledger.is_file():
            raise InputError(f"there is no ledger at {ledger}")
        _check_place(ledger, copy, replace)
        source, _ = open_read_only(ledger, SCHEMA)
        with (
            closing(source),
            tempfile.TemporaryDirectory(prefix=".cardprobe-", dir=copy.absolute().parent) as folder,
        ):
            if not source.execute("SELECT 1 FROM sqlite_master").fetchall():
                raise InputError(f"{ledger} is not a cardprobe ledger: it is empty")
            draft = Path(folder, "draft")
            draft.touch(0o600)
            # Unlike a copy of the pages, this leaves behind what an opt-out has erased.
            source.execute("VACUUM INTO ?", (f"{draft.as_uri()}?mode=rw",))
            _flush(draft)
            if not replace:
                copy.touch(0o600, exist_ok=False)  # another process may have made it meanwhile
            draft.replace(copy)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"can't copy {ledger} to {copy}: {cause}") from None


def _check_place(ledger: Path, copy: Path, replace: bool) -> None:
    if copy.is_dir():
        raise InputError(f"{copy} is a folder; name the file to write")
    if not copy.parent.is_dir():
        raise InputError(f"there is no folder {copy.parent}")
    own = [Path(f"{ledger.resolve()}{suffix}") for suffix in ("", *_SQLITE_SUFFIXES)]
    if copy.resolve() in own:
        raise InputError(f"{copy} is the ledger itself, or one of its files")
    for suffix in _SQLITE_SUFFIXES:  # SQLite would apply that file's pages to the copy
        if (beside := Path(f"{copy}{suffix}")).exists():
            raise InputError(
                f"{beside} belongs to a ledger at {copy}; stop what uses it, and move it away"
            )
    if os.path.lexists(copy):
        if not replace:
            raise InputError(f"{copy} exists; give --force to replace it")
        if not _is_replaceable(copy):
            raise InputError(f"{copy} is not a backup of a ledger, so it is not replaced")


def _is_replaceable(path: Path) -> bool:
    """Whether it is an empty file or a ledger, by the application id in SQLite's header."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(72)
    return not header or header[68:] == SCHEMA.application_id.to_bytes(4)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
