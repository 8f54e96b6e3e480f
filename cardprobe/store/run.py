"""A run folder: its file names, its journal, and the lock that keeps out a second writer."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cardprobe.errors import InputError
from cardprobe.store.journal import JOURNAL_FILE, Journal
from cardprobe.store.locks import take_lock

FORMAT = 1

SEAL = "seal.json"
REPLIES = "replies.jsonl"
VERDICT = "verdict.json"
READING = "reading.csv"
WORDING = "wording.jsonl"
CAPTURES = "captures.jsonl"
SCANNED = "cards.jsonl"
ENDPOINTS = "endpoints.jsonl"

_RESULTS = (SEAL, REPLIES, VERDICT, CAPTURES, ENDPOINTS)

OWN_FILES = (
    *_RESULTS,
    SCANNED,
    READING,
    WORDING,
    JOURNAL_FILE,
    "cards",
    "cards_b",
    "report.html",
    "domains.csv",
)

STORAGE_ERRORS = (OSError, sqlite3.DatabaseError)


class Run:
    def __init__(self, path: Path, writer: str) -> None:
        """Different writers, such as two spiders, may share a folder; two of one kind may not."""
        self.path = path
        with self.writing():
            _refuse_orphaned_results(path)
            path.mkdir(parents=True, exist_ok=True)
            busy = f"another `{writer}` is running in {path}"
            self._lock = take_lock(path / f".{writer}.lock", busy)
            self.journal = Journal(path)

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / JOURNAL_FILE).exists()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """For work before the first request, when a folder that fails is still bad input."""
        try:
            yield
        except STORAGE_ERRORS as error:
            raise InputError(self.cannot_write(error)) from None

    def cannot_write(self, error: Exception) -> str:
        cause = "it is a file" if self.path.is_file() else getattr(error, "strerror", None) or error
        return f"can't use the run folder {self.path}: {cause}"

    def close(self) -> None:
        self.journal.close()
        self._lock.release()


def _refuse_orphaned_results(path: Path) -> None:
    if (path / JOURNAL_FILE).exists():
        return
    for name in _RESULTS:
        if (path / name).exists():
            raise InputError(
                f"{path} holds {name} but no {JOURNAL_FILE}, so it can't be resumed and won't be "
                "overwritten; choose another run folder"
            )
