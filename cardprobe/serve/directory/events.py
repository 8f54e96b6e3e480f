"""The events that the directory publishes."""

from cardprobe.core.digest import representable
from cardprobe.core.jsontext import Json
from cardprobe.engine.storage.database import unpack
from cardprobe.monitor.events import Event
from cardprobe.monitor.store.events import SELECT_EVENTS, event_line
from cardprobe.protocol.states import Reason
from cardprobe.serve.directory.snapshot import Snapshot

_PUBLIC = f"{SELECT_EVENTS} AND endpoints.reason IS NOT '{Reason.OPTED_OUT}'"


def after(ledger: Snapshot, seq: int, limit: int, key: str | None = None) -> list[Event]:
    """Returns the events after `seq`, in its order. `key` is an endpoint's public id."""
    return _lines(ledger, "AND seq > :seq ORDER BY seq LIMIT :limit", key, seq=seq, limit=limit)


def newest(ledger: Snapshot, limit: int, key: str | None = None) -> list[Event]:
    return _lines(ledger, "ORDER BY events.at DESC, seq DESC LIMIT :limit", key, limit=limit)


def evidence(ledger: Snapshot, seq: int) -> list[Json] | None:
    """The exchanges that confirmed a change of state. None if there is no such event."""
    query = f"SELECT exchanges FROM events WHERE seq = :seq AND EXISTS ({_PUBLIC} AND seq = :seq)"
    for (packed,) in ledger.rows(query, seq=seq):
        return list(representable(unpack(packed))) if packed else []
    return None


def count_pending(ledger: Snapshot) -> int:
    return int(ledger.rows(f"SELECT count(*) FROM ({_PUBLIC} AND owed)")[0][0])


def _lines(ledger: Snapshot, rest: str, key: str | None, **parameters: int) -> list[Event]:
    its = "" if key is None else "AND public_id = :key"
    rows = ledger.rows(f"{_PUBLIC} {its} {rest}", key=key, **parameters)
    return [representable(event_line(row)) for row in rows]
