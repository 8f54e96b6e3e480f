"""What every route needs: the settings, and a snapshot of the ledger."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request

from cardprobe.config import Config
from cardprobe.errors import InputError
from cardprobe.store.monitor.directory import Snapshot, snapshot
from cardprobe.store.optouts import read_optout_file
from cardprobe.terminal import warn


class OptOutFile:
    """As in `watch`, an entry holds until a restart: a file is briefly empty as it is saved."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._lock = path, threading.Lock()
        self._stamp: tuple[int, ...] | None = None
        self._entries: frozenset[str] = frozenset()
        try:
            self._read()
        except OSError as error:
            raise InputError(f"can't read the opt-out list: {error}") from None

    def entries(self) -> frozenset[str]:
        with self._lock, suppress(InputError, OSError):
            self._read()
        return self._entries

    def _read(self) -> None:
        if self._path is None:
            return
        stat = self._path.stat()
        if (stamp := (stat.st_ino, stat.st_mtime_ns, stat.st_size)) != self._stamp:
            self._entries |= read_optout_file(self._path)
            self._stamp = stamp


@dataclass
class Site:
    config: Config
    base_url: str | None = None
    """With no final slash."""
    simulated: bool = False
    clock: Callable[[], float] = time.time
    _optouts: OptOutFile = field(init=False)

    def __post_init__(self) -> None:
        self._optouts = OptOutFile(self.config.optout_file)

    @property
    def root(self) -> str:
        """What every link begins with, behind a proxy that serves this under a path."""
        return urlsplit(self.base_url or "").path

    def address(self, request: Request) -> str:
        """For links that are used elsewhere: in a feed, or around a badge."""
        return self.base_url or str(request.base_url).rstrip("/")

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        """Not a dependency, since a connection must stay in the thread that opened it."""
        assert self.config.db
        try:
            with snapshot(self.config.db, self._optouts.entries(), self.clock) as ledger:
                yield ledger
        except (InputError, OSError, sqlite3.Error, zlib.error) as error:
            warn(f"the ledger can't be read: {error}")  # the path is not for visitors
            raise HTTPException(503, "The ledger can't be read just now.") from None


async def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(site_of)]
