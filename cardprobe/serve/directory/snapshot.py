"""The ledger as the public may see it, at one moment.

An opt-out holds at read time, whatever rows remain. Queries read `listed` in place of `endpoints`.
There, one that opted out has its URL and nothing else: not even the `id` that leads to its history.
Its URLs and names are masked, so that no search or sort order can spell out a secret.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

from cardprobe.census.brands import Brands
from cardprobe.census.store.server_facts import ServerFactsReader
from cardprobe.core.errors import InputError
from cardprobe.core.jsontext import Json
from cardprobe.core.masking import mask_text, mask_url
from cardprobe.core.urls import readable, target_of
from cardprobe.engine.storage.database import open_read_only
from cardprobe.engine.storage.erasure import OPTED_OUT, is_covered, optout_params
from cardprobe.engine.storage.ledger import SCHEMA, read_as_upgraded
from cardprobe.monitor.figures import STALE_MS, first_day_shown
from cardprobe.monitor.store.crowding import Crowding, crowding_of
from cardprobe.protocol.states import Reason, State
from cardprobe.serve.directory.patterns import folded


class Status(StrEnum):
    """The one word that an endpoint is listed under: its state, unless that would mislead."""

    OPEN = "open"
    GATED = "gated"
    UNPROVEN_GATE = "unproven_gate"
    MOVED = "moved"
    BROKEN = "broken"
    ABSENT = "absent"
    DOWN = "down"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"
    STALE = "stale"
    NOT_PROBED = "not_probed"
    OPTED_OUT = "opted_out"
    RETIRED = "retired"

    @property
    def is_past(self) -> bool:
        """Whether its latest reading no longer speaks for now."""
        return self in (Status.STALE, Status.RETIRED)


class Up(StrEnum):
    """What the latest probe says of now. It is unknown if that is stale, or learned nothing."""

    TRUE = "true"
    FALSE = "false"
    UNKNOWN = "unknown"


_STATES = ", ".join(f"'{state}'" for state in State)
_SHOWN = f"reason IS NOT '{Reason.OPTED_OUT}' AND id NOT IN hidden"
_UNLESS_OPTED_OUT = ", ".join(
    f"CASE WHEN {_SHOWN} THEN {column} END AS {column}"
    for column in (
        *("id", "domains", "tier", "interval", "due", "at", "vantage", "state", "reason", "up"),
        *("alive", "unconfirmed", "revision", "latency_ms", "uptime"),
        *("retired_at", "registry_change"),
    )
)
_LISTED = f"""
WITH hidden AS ({OPTED_OUT}), listed AS NOT MATERIALIZED (
    SELECT public_id, mask_url(url) AS url, host, {_UNLESS_OPTED_OUT},
        CASE WHEN {_SHOWN} THEN mask_name(server_name) END AS server_name,
        url AS never_shown_url, server_name AS never_shown_name,
        CASE WHEN {_SHOWN} AND up IS NOT NULL AND NOT unconfirmed THEN since END AS since,
        CASE WHEN NOT ({_SHOWN}) THEN '{Status.OPTED_OUT}'
            WHEN retired_at IS NOT NULL THEN '{Status.RETIRED}'
            WHEN at IS NULL THEN '{Status.NOT_PROBED}'
            WHEN at < :now - {STALE_MS} THEN '{Status.STALE}'
            WHEN state = '{State.GATED}' AND NOT alive THEN '{Status.UNPROVEN_GATE}'
            WHEN state IN ({_STATES}) THEN state
            ELSE '{Status.UNKNOWN}' END AS status
    FROM endpoints
)
"""

# A search or a sort masks every row.
_REMEMBERED = 200_000
masked_url = lru_cache(_REMEMBERED)(mask_url)
_mask_name = lru_cache(_REMEMBERED)(lambda name: name and mask_text(str(name)))
_folded = lru_cache(_REMEMBERED)(lambda text: folded(str(text or "")))
_folded_address = lru_cache(_REMEMBERED)(lambda text: folded(readable(str(text))))


class Snapshot:
    def __init__(self, db: sqlite3.Connection, now: int, file_optouts: Collection[str]) -> None:
        self.db, self.now, self._file_optouts = db, now, file_optouts
        self._always = {"now": now, "first_day": first_day_shown(now)} | optout_params(file_optouts)
        self._crowding: dict[str, Crowding | None] = {}

    def rows(self, query: str, **parameters: Any) -> list[Any]:
        """Runs a query, which may use `listed`, `:now` and `:first_day`."""
        return self.db.execute(_LISTED + query, self._always | parameters).fetchall()

    def records(self, query: str, **parameters: Any) -> list[Json]:
        cursor = self.db.execute(_LISTED + query, self._always | parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def is_opted_out(self, url: str) -> bool:
        """Whether an opt-out covers this URL, which need not be in the ledger."""
        target = target_of(url)
        return target is not None and is_covered(self.db, target, self._file_optouts)

    def crowding(self, host: str, host_delay: float) -> Crowding | None:
        """Returns None if the host keeps its schedule."""
        if host not in self._crowding:
            self._crowding[host] = crowding_of(self.db, host, host_delay, self._file_optouts)
        return self._crowding[host]

    def servers(self, brands: Brands) -> ServerFactsReader:
        return ServerFactsReader(self.db, brands, self._file_optouts)


@contextmanager
def snapshot(
    path: Path, file_optouts: Collection[str], clock: Callable[[], float]
) -> Iterator[Snapshot]:
    """Opens the ledger in one read transaction. Unlike `read_ledger`, this never upgrades it."""
    db, current = open_read_only(path, SCHEMA)
    with closing(db):
        if not (current or read_as_upgraded(db)):
            raise InputError(f"{path} is empty, or is a ledger of an earlier version")
        db.create_function("folded", 1, _folded, deterministic=True)
        db.create_function("folded_address", 1, _folded_address, deterministic=True)
        db.create_function("mask_url", 1, masked_url, deterministic=True)
        db.create_function("mask_name", 1, _mask_name, deterministic=True)
        db.execute("BEGIN")
        db.execute("SELECT 1 FROM optouts LIMIT 1")  # the snapshot begins here, before the clock
        yield Snapshot(db, round(clock() * 1000), file_optouts)
