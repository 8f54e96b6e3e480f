"""Signs the checkpoints of a ledger's log, with the key that is beside it."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from cardprobe.audit.notes import Checkpoint, Verifier, sign
from cardprobe.engine.storage.log_key import signing_key
from cardprobe.engine.storage.log_tree import StoredTree


def signed_checkpoint(db: sqlite3.Connection, ledger: Path) -> tuple[Verifier, Checkpoint]:
    key, tree = signing_key(db, ledger), StoredTree(db)
    size = tree.get_size()
    # Commits are not synced, and a power cut must not take back an entry that was signed for.
    with suppress(OSError), Path(f"{ledger.resolve()}-wal").open("rb") as journal:
        os.fsync(journal.fileno())
    return Verifier.of(key), sign(key, size, tree.get_root(size))
