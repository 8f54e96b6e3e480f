"""The opt-out list as it stands now: an entry added during a run holds for the rest of it."""

import time

from cardprobe.config import Config
from cardprobe.errors import InputError
from cardprobe.politeness.optout import covering_keys, entry_key
from cardprobe.store.lists import read_entries
from cardprobe.terminal import warn
from cardprobe.urls import Target, parse_url

_RECHECK_SECONDS = 0.2


class OptOuts:
    def __init__(self, config: Config) -> None:
        self._file = config.optout_file
        self._keys: set[str] = set()
        self._file_stamp: tuple[int, int] | None = None
        self._checked_at = time.monotonic()
        self._read_file()

    def covers(self, target: Target) -> bool:
        self._refresh()
        return bool(self._keys) and not self._keys.isdisjoint(covering_keys(target))

    def leaves_host_open(self, origin: str) -> bool:
        return not self.covers(parse_url(origin))

    def _refresh(self) -> None:
        if time.monotonic() - self._checked_at > _RECHECK_SECONDS:
            self._checked_at = time.monotonic()
            try:
                self._read_file()
            except (InputError, OSError):
                return  # an editor is replacing it; what was read before still holds

    def _read_file(self) -> None:
        if self._file is None:
            return
        stat = self._file.stat()
        if (stamp := (stat.st_mtime_ns, stat.st_size)) != self._file_stamp:
            self._keys.update(entry_key(entry) for entry in read_entries(self._file, warn))
            self._file_stamp = stamp
