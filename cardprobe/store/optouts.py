"""The opt-out list as it stands now, from the ledger and the file.

An entry added during a run holds for the rest of it.
"""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress

from cardprobe.config import Config
from cardprobe.errors import InputError
from cardprobe.politeness.optout import Source, covering_keys, entry_key
from cardprobe.store.ledger import Ledger
from cardprobe.store.lists import read_entries
from cardprobe.terminal import warn
from cardprobe.urls import Target, parse_url

_RECHECK_SECONDS = 0.2
_UNREADABLE = (InputError, OSError, sqlite3.Error)


class OptOuts:
    def __init__(self, config: Config, *, afresh: bool = False) -> None:
        """`afresh` passes over what DNS and robots.txt said before, and records nothing."""
        self._afresh = afresh
        self._file, self._db = config.optout_file, config.db
        self._ledger: Ledger | None = None
        self.keys: set[str] = set()
        self.on_add: Callable[[str, Source], None] = lambda *_: None
        self._file_stamp: tuple[int, int] | None = None
        self._ledger_stamp: int | None = None
        self._checked_at = time.monotonic()
        try:
            self._read_ledger()
            self._read_file()
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"can't read the opt-out list: {error}") from None

    def covers(self, target: Target) -> bool:
        return bool(self.current()) and not self.keys.isdisjoint(covering_keys(target))

    def current(self) -> set[str]:
        self._refresh()
        return self.keys

    def leaves_host_open(self, origin: str) -> bool:
        return not self.covers(parse_url(origin))

    def add(self, key: str, source: Source) -> None:
        self.keys.add(key)
        self.on_add(key, source)
        try:
            if self._db and not self._afresh:
                self._ledger = self._ledger or Ledger(self._db)
                self._ledger.add_optout(key, source)
        except _UNREADABLE as error:
            warn(f"{key} has opted out, but the ledger could not record it: {error}")

    def close(self) -> None:
        if self._ledger:
            self._ledger.close()

    def _refresh(self) -> None:
        if time.monotonic() - self._checked_at > _RECHECK_SECONDS:
            self._checked_at = time.monotonic()
            for read in self._read_ledger, self._read_file:
                with suppress(*_UNREADABLE):  # it is being replaced; what was read still holds
                    read()

    def _read_ledger(self) -> None:
        if self._ledger is None and self._db and self._db.exists():
            self._ledger = Ledger(self._db)
        if self._ledger and (stamp := self._ledger.changes_by_others()) != self._ledger_stamp:
            for listed in self._ledger.optouts():
                if listed.source == Source.REQUEST or not self._afresh:
                    self.keys.add(listed.entry)
            self._ledger_stamp = stamp

    def _read_file(self) -> None:
        if self._file is None:
            return
        stat = self._file.stat()
        if (stamp := (stat.st_mtime_ns, stat.st_size)) != self._file_stamp:
            self.keys.update(entry_key(entry) for entry in read_entries(self._file, warn))
            self._file_stamp = stamp
