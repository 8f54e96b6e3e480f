"""The Ed25519 key that signs the log: a PEM file beside the ledger, which has its public half."""

import os
import sqlite3
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from cardprobe.core.errors import InputError
from cardprobe.engine.storage.database import transaction

_CURE = "put back the right one, or start again with `cardprobe key --new`, which auditors will see"


def key_path(ledger: Path) -> Path:
    return Path(f"{ledger.resolve()}.key")


def adopt_key(db: sqlite3.Connection, ledger: Path) -> None:
    """Makes the file's key the ledger's, and makes the file if there is none."""
    path = key_path(ledger)
    with transaction(db):  # its lock keeps two processes from making a key each
        if not path.exists():
            _make(path, ledger)
        public = _read(path).public_key().public_bytes_raw()
        db.execute("DELETE FROM log_key")
        db.execute("INSERT INTO log_key VALUES (?)", (public,))


def replace_key(db: sqlite3.Connection, ledger: Path) -> None:
    """Refuses while the ledger has its key: the operator would take a leaked one to be gone."""
    try:
        signing_key(db, ledger)
    except InputError:
        adopt_key(db, ledger)
    else:
        raise InputError(f"{key_path(ledger)} is the log's key; to replace it, remove it first")


def signing_key(db: sqlite3.Connection, ledger: Path) -> Ed25519PrivateKey:
    """Raises InputError if the file is lost, or holds the key of another ledger."""
    path = key_path(ledger)
    if not path.exists():
        raise InputError(f"the log's key {path} is missing; {_CURE}")
    key = _read(path)
    public = key.public_key().public_bytes_raw()
    if not db.execute("SELECT 1 FROM log_key WHERE public = ?", (public,)).fetchone():
        raise InputError(f"{path} is not the key of this ledger's log; {_CURE}")
    return key


def _read(path: Path) -> Ed25519PrivateKey:
    try:
        with suppress(ValueError, TypeError, UnsupportedAlgorithm):
            key = pem.load_pem_private_key(path.read_bytes(), None)
            if isinstance(key, Ed25519PrivateKey):
                return key
    except OSError as error:
        raise InputError(f"can't read the log's key {path}: {error.strerror}") from None
    raise InputError(f"{path} is not an Ed25519 key in PEM form; put back the key, or remove it")


def _make(path: Path, ledger: Path) -> None:
    key = Ed25519PrivateKey.generate()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".key-") as folder:
            draft = Path(folder, "key")
            draft.touch(0o600)
            with draft.open("wb") as file:
                file.write(
                    key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
                )
                file.flush()
                os.fsync(file.fileno())
            if (owner := ledger.stat().st_uid) != draft.stat().st_uid:
                with suppress(PermissionError):  # root may upgrade the ledger of a service
                    os.chown(draft, owner, -1)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"can't make the log's key {path}: {error.strerror}") from None
