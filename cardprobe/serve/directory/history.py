"""One endpoint's events: by their id, or a page at a time.

`row` is its row in `listed`. After an opt-out that row's `id` is None, and matches nothing.
"""

import re

from cardprobe.core.digest import representable
from cardprobe.core.jsontext import Json
from cardprobe.monitor.events import Event
from cardprobe.monitor.store.events import SELECT_EVENTS, event_line
from cardprobe.serve.directory import listings
from cardprobe.serve.directory.snapshot import Snapshot

_EVENT_ID = re.compile(r"([0-9a-f]+)-([0-9]{1,18})-([a-z_]+)")
_NEWEST_FIRST = "ORDER BY events.at DESC, seq DESC LIMIT :limit OFFSET :offset"


def with_id(ledger: Snapshot, event_id: str) -> list[Event]:
    """Returns the event. Two vantages that saw it in the same millisecond give it one id."""
    if not (parts := _EVENT_ID.fullmatch(event_id)):
        return []
    which = "AND events.at = :at AND kind = :kind ORDER BY seq"
    rows = listings.by_public_id(ledger, [parts[1]])
    return _lines(ledger, rows[0], which, at=int(parts[2]), kind=parts[3]) if rows else []


def newest(ledger: Snapshot, row: Json, limit: int, offset: int = 0) -> list[Event]:
    return _lines(ledger, row, _NEWEST_FIRST, limit=limit, offset=offset)


def count(ledger: Snapshot, row: Json) -> int:
    return int(ledger.rows("SELECT count(*) FROM events WHERE endpoint = :id", id=row["id"])[0][0])


def ids(ledger: Snapshot, row: Json, limit: int, offset: int) -> dict[int, str]:
    """Returns each event's id by its `seq`, without reading its details."""
    query = f"SELECT seq, at, kind FROM events WHERE endpoint = :id {_NEWEST_FIRST}"
    found = ledger.rows(query, id=row["id"], limit=limit, offset=offset)
    return {seq: f"{row['public_id']}-{at}-{kind}" for seq, at, kind in found}


def _lines(ledger: Snapshot, row: Json, rest: str, **parameters: int | str) -> list[Event]:
    found = ledger.rows(f"{SELECT_EVENTS} AND endpoint = :id {rest}", id=row["id"], **parameters)
    return [representable(event_line(each)) for each in found]
