"""The events that the directory publishes."""

import re

from cardprobe.core.digest import representable
from cardprobe.core.jsontext import Json
from cardprobe.engine.storage import published
from cardprobe.engine.storage.database import unpack
from cardprobe.monitor.events import Event
from cardprobe.monitor.store.events import SELECT_EVENTS, event_line
from cardprobe.protocol.states import Reason
from cardprobe.serve.directory.snapshot import Snapshot

_PUBLIC = f"{SELECT_EVENTS} AND endpoints.reason IS NOT '{Reason.OPTED_OUT}'"
_EVENT_ID = re.compile(r"([0-9a-f]+)-([0-9]{1,18})-([a-z_]+)")
_NEWEST_FIRST = "ORDER BY events.at DESC, seq DESC LIMIT :limit OFFSET :offset"


def after(ledger: Snapshot, seq: int, limit: int, key: str | None = None) -> list[Event]:
    """Returns the events after `seq`, in its order. `key` is an endpoint's public id."""
    return _lines(ledger, "AND seq > :seq ORDER BY seq LIMIT :limit", key, seq=seq, limit=limit)


def newest(ledger: Snapshot, limit: int, key: str | None = None, offset: int = 0) -> list[Event]:
    return _lines(ledger, _NEWEST_FIRST, key, limit=limit, offset=offset)


def with_id(ledger: Snapshot, event_id: str) -> list[Event]:
    """Returns the event. Two vantages that saw it in the same millisecond give it one id."""
    if not (parts := _EVENT_ID.fullmatch(event_id)):
        return []
    which = "AND events.at = :at AND kind = :kind ORDER BY seq"
    return _lines(ledger, which, parts[1], at=int(parts[2]), kind=parts[3])


def count(ledger: Snapshot, row: Json) -> int:
    """`row` is an endpoint's in `listed`. After an opt-out its `id` is None, and has no events."""
    return int(ledger.rows("SELECT count(*) FROM events WHERE endpoint = :id", id=row["id"])[0][0])


def ids(ledger: Snapshot, row: Json, limit: int, offset: int) -> dict[int, str]:
    """Returns the id of each of an endpoint's events by its `seq`, without reading its details."""
    query = f"SELECT seq, at, kind FROM events WHERE endpoint = :id {_NEWEST_FIRST}"
    found = ledger.rows(query, id=row["id"], limit=limit, offset=offset)
    return {seq: published.event_id(row["public_id"], at, kind) for seq, at, kind in found}


def evidence(ledger: Snapshot, seq: int) -> list[Json] | None:
    """The exchanges that confirmed a change of state. None if there is no such event."""
    query = f"SELECT exchanges FROM events WHERE seq = :seq AND EXISTS ({_PUBLIC} AND seq = :seq)"
    for (packed,) in ledger.rows(query, seq=seq):
        return list(representable(unpack(packed))) if packed else []
    return None


def count_pending(ledger: Snapshot) -> int:
    return int(ledger.rows(f"SELECT count(*) FROM ({_PUBLIC} AND owed)")[0][0])


def _lines(ledger: Snapshot, rest: str, key: str | None, **parameters: int | str) -> list[Event]:
    its = "" if key is None else "AND public_id = :key"
    rows = ledger.rows(f"{_PUBLIC} {its} {rest}", key=key, **parameters)
    return [representable(event_line(row)) for row in rows]
