"""The remotes that an entry stops naming: why, and the events that say so."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from cardprobe.census.entry import EntryStatus, ServerEntry
from cardprobe.census.facts import remote_subject
from cardprobe.core.masking import mask_url
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.erasure import has_opted_out
from cardprobe.engine.storage.remotes import note_harvest_ended
from cardprobe.monitor.events import Change, EntryDetails, MoveDetails
from cardprobe.monitor.observation import public_id
from cardprobe.monitor.store.events import add_event
from cardprobe.monitor.store.following import leave_for_watch
from cardprobe.monitor.store.retirement import bring_back, retire
from cardprobe.monitor.store.vantages import own_vantage
from cardprobe.protocol.states import Reason

_MOST_REMOTES = 20


@dataclass(frozen=True, slots=True)
class Departure:
    url: str
    kind: str
    """`entry_deleted` or `remote_moved`."""
    entry: str
    to: tuple[str, ...]
    """The remotes that the entry gained as it lost this one."""


def departures(before: ServerEntry | None, after: ServerEntry) -> list[Departure]:
    old, new = _live_remotes(before), _live_remotes(after)
    kind = "entry_deleted" if after.status == EntryStatus.DELETED else "remote_moved"
    gained = tuple(url for url in new if url not in old)
    return [Departure(url, kind, after.name, gained) for url in old if url not in new]


def mark(db: sqlite3.Connection, found: Iterable[Departure]) -> None:
    """Notes the reason on each endpoint. `end_harvest` then decides whether to retire it."""
    db.executemany(
        "UPDATE endpoints SET registry_change = ? WHERE public_id = ?",
        [(each.kind, public_id(each.url)) for each in found],
    )


def announce(
    db: sqlite3.Connection, found: Iterable[Departure], now: float, file_optouts: Collection[str]
) -> None:
    """Makes an event of each kind on each endpoint that the ledger has, unless it opted out."""
    groups: dict[tuple[str, str], list[Departure]] = defaultdict(list)
    for each in found:
        groups[each.url, each.kind].append(each)
    for (url, kind), group in groups.items():
        query = "SELECT id, tier FROM endpoints WHERE public_id = ? AND reason IS NOT ?"
        row = db.execute(query, (public_id(url), Reason.OPTED_OUT)).fetchone()
        if not row or has_opted_out(db, row[0], file_optouts):
            continue
        endpoint, tier = row
        # An event's id is made of its endpoint, time and kind, so no two may share all three.
        query = (
            "SELECT max(?, coalesce(max(at) + 1, 0)) FROM events WHERE endpoint = ? AND kind = ?"
        )
        (at,) = db.execute(query, (round(now * 1000), endpoint, kind)).fetchone()
        # The `watch` that reports it decides whether it goes to a webhook.
        event = add_event(
            db, endpoint, at, own_vantage(db, None), _change(group), for_webhook=False
        )
        if tier:
            leave_for_watch(db, event)


def end_harvest(db: sqlite3.Connection, now: float, *, whole: bool) -> None:
    """Brings the endpoints in line with the entries. Only a whole listing retires any."""
    with transaction(db):
        bring_back(db)
        if whole:
            retire(db, now)
        note_harvest_ended(db)


def _live_remotes(entry: ServerEntry | None) -> dict[str, None]:
    live = entry.remotes if entry and entry.status != EntryStatus.DELETED else ()
    return dict.fromkeys(map(remote_subject, live))


def _change(group: list[Departure]) -> Change:
    entries = [each.entry for each in group]
    if group[0].kind == "entry_deleted":
        deleted: EntryDetails = {"from": None, "to": None, "entries": entries}
        return "entry_deleted", deleted
    remotes = list(dict.fromkeys(mask_url(url) for each in group for url in each.to))
    moved: MoveDetails = {
        "from": mask_url(group[0].url),
        "to": remotes[0] if remotes else None,
        "entries": entries,
        "remotes": remotes[:_MOST_REMOTES],
    }
    return "remote_moved", moved
