"""What `watch` takes up from a harvest that ran in another process: new remotes, and events."""

import sqlite3
from collections.abc import Collection

from cardprobe.core.urls import probeable
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.erasure import optout_params
from cardprobe.engine.storage.remotes import harvests_ended
from cardprobe.monitor.events import Event
from cardprobe.monitor.store.events import SELECT_EVENTS, event_line
from cardprobe.monitor.store.watchlist import Listing, Watchlist, unlisted_remotes

# Both keep one step to some milliseconds of the event loop.
_REMOTES_AT_A_TIME = 250
_EVENTS_AT_A_TIME = 250


class Follower:
    """Adds the new remotes of each harvest to the list, a few at a time."""

    def __init__(self, db: sqlite3.Connection, tier: int | None) -> None:
        self._db, self._tier = db, tier
        self._harvests: int | None = None
        self._waiting: list[str] = []
        self._added: list[str] = []

    def step(self) -> list[str]:
        """Returns the host of each added endpoint, once the last of a harvest's is in."""
        if not self._waiting and (harvests := harvests_ended(self._db)) != self._harvests:
            self._harvests, self._waiting = harvests, unlisted_remotes(self._db)
        if not self._waiting:
            return []
        urls, self._waiting = (
            self._waiting[:_REMOTES_AT_A_TIME],
            self._waiting[_REMOTES_AT_A_TIME:],
        )
        with transaction(self._db):  # they may have been dropped or deleted while they waited
            targets = list(filter(None, map(probeable, unlisted_remotes(self._db, urls))))
            Watchlist(self._db).add(dict.fromkeys(targets, ()), self._tier, Listing.HARVEST)
        self._added += [target.host for target in targets]
        if self._waiting:
            return []
        added, self._added = self._added, []
        return added


def leave_for_watch(db: sqlite3.Connection, event: Event) -> None:
    db.execute("INSERT INTO unreported_events VALUES (?)", (event["seq"],))


def take_unreported(
    db: sqlite3.Connection, file_optouts: Collection[str], *, for_webhook: bool
) -> list[Event] | None:
    """Returns the oldest events left for `watch`, or None if none is left. Each comes once."""
    query = "SELECT max(seq) FROM (SELECT seq FROM unreported_events ORDER BY seq LIMIT ?)"
    if (last := db.execute(query, (_EVENTS_AT_A_TIME,)).fetchone()[0]) is None:
        return None
    taken = "seq IN (SELECT seq FROM unreported_events WHERE seq <= :last)"
    given = {"last": last} | optout_params(file_optouts)
    with transaction(db):
        rows = db.execute(f"{SELECT_EVENTS} AND {taken} ORDER BY seq", given).fetchall()
        if for_webhook:
            db.execute(f"UPDATE events SET owed = 1 WHERE {taken}", given)
        db.execute("DELETE FROM unreported_events WHERE seq <= :last", given)
    return list(map(event_line, rows))
