"""What the directory shows of one endpoint.

`endpoint` is the `id` of its row in `listed`. That is None after an opt-out, and matches nothing.
"""

from typing import Any, Literal

from cardprobe.digest import representable
from cardprobe.jsontext import Json
from cardprobe.monitor.figures import Sums
from cardprobe.monitor.periods import DaySums, Seen
from cardprobe.monitor.surface import Surface
from cardprobe.store.database import unpack
from cardprobe.store.monitor.directory import Snapshot
from cardprobe.store.monitor.observations import COLUMNS, SUMS, observation_of

_ITS = "JOIN vantages ON vantages.id = vantage WHERE endpoint = :id"
_PAGE = "LIMIT :limit OFFSET :offset"
_ALL = -1


def count(
    ledger: Snapshot, endpoint: int | None, table: Literal["observations", "days", "corrections"]
) -> int:
    return int(ledger.rows(f"SELECT count(*) FROM {table} WHERE endpoint = :id", id=endpoint)[0][0])


def observations(
    ledger: Snapshot, endpoint: int | None, limit: int = _ALL, offset: int = 0
) -> list[Seen]:
    """The newest first."""
    query = f"SELECT name, {COLUMNS} FROM observations {_ITS} ORDER BY at DESC, vantage {_PAGE}"
    rows = ledger.rows(query, id=endpoint, limit=limit, offset=offset)
    return [(row[0], observation_of(row[1:])) for row in rows]


def days(
    ledger: Snapshot, endpoint: int | None, limit: int = _ALL, offset: int = 0, first: int = 0
) -> list[DaySums]:
    """The newest first."""
    query = (
        f"SELECT day, name, {SUMS}"
        f" FROM days {_ITS} AND day >= :first ORDER BY day DESC, vantage {_PAGE}"
    )
    rows = ledger.rows(query, id=endpoint, first=first, limit=limit, offset=offset)
    return [(row[0], row[1], Sums(*row[2:])) for row in rows]


def corrections(
    ledger: Snapshot, endpoint: int | None, limit: int = _ALL, offset: int = 0
) -> list[tuple[Seen, int, str | None, str]]:
    """The original, then the correction's time, state and note. The newest first."""
    query = (
        f"SELECT made_at, state, note, name, {COLUMNS} FROM corrections"
        f" JOIN observations USING (endpoint, at, vantage) {_ITS}"
        f" ORDER BY made_at DESC, at, vantage {_PAGE}"
    )
    rows = ledger.rows(query, id=endpoint, limit=limit, offset=offset)
    return [((row[3], observation_of(row[4:])), row[0], row[1], row[2]) for row in rows]


def reading(ledger: Snapshot, endpoint: int | None) -> Json:
    """Empty if there is none."""
    rows = ledger.rows("SELECT line FROM readings WHERE endpoint = :id", id=endpoint)
    return dict(_unpacked(rows[0][0])) if rows else {}


def surface(ledger: Snapshot, endpoint: int | None) -> Surface | None:
    rows = ledger.rows(
        "SELECT tools, whole, digest FROM surfaces WHERE endpoint = :id", id=endpoint
    )
    return Surface(_unpacked(rows[0][0]), bool(rows[0][1]), rows[0][2]) if rows else None


def own_vantages(ledger: Snapshot) -> set[str]:
    return {name for (name,) in ledger.rows("SELECT name FROM vantages WHERE own")}


def _unpacked(packed: bytes) -> Any:
    return representable(unpack(packed))
