"""The key that signs the log's checkpoints. It is a file beside the ledger."""

from pathlib import Path


def key_path(ledger: Path) -> Path:
    return Path(f"{ledger.resolve()}.key")
