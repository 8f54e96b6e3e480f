"""Takes another ledger's history into this one. Doing it twice adds nothing."""

import json
from collections import Counter, defaultdict
from typing import Any

from cardprobe.core.errors import InputError
from cardprobe.core.urls import parse_url
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.erasure import LATEST, cover, forget, has_opted_out
from cardprobe.engine.storage.ledger import Ledger
from cardprobe.engine.storage.log import logging_new
from cardprobe.monitor.figures import oldest_kept
from cardprobe.monitor.store.observations import COLUMNS, KEEP_FULLER_DAY, SUMS, into, roll_up
from cardprobe.monitor.store.vantages import add_vantage
from cardprobe.monitor.store.watchlist import register_endpoint
from cardprobe.protocol.states import Reason

_ADD_EVENT = (  # an imported event is never sent to the webhook
    "INSERT OR IGNORE INTO events (endpoint, vantage, at, kind, details, exchanges, owed)"
    " VALUES (?, ?, ?, ?, ?, ?, 0)"
)
_OBSERVED = (
    "EXISTS (SELECT 1 FROM observations o WHERE (o.endpoint, o.at, o.vantage)"
    " = (corrections.endpoint, corrections.at, corrections.vantage))"
)


class Merge:
    def __init__(self, ours: Ledger, theirs: Ledger, rename: str | None, now: float) -> None:
        self._ours, self._theirs, self._now = ours, theirs, round(now * 1000)
        self._db, self._rows = ours.db, theirs.db.execute
        self.added = Counter(dict.fromkeys(("endpoints", "observations", "days", "events"), 0))
        with transaction(self._db):
            listed = self._rows("SELECT id, name, origin, own FROM vantages").fetchall()
            self._vantages = {
                number: self._vantage(rename if rename and own else name, origin)
                for number, name, origin, own in listed
            }
            self._refuse_a_copy()

    def run(self, opted_out: frozenset[str]) -> Counter[str]:
        """Returns the counts of what was new. Each endpoint has its own short transaction."""
        known = {listed.entry for listed in self._ours.optouts()}
        for listed in self._theirs.optouts():
            self._ours.add_optout(listed.entry, Source(listed.source), listed.note)
        self.added["optouts"] = len(self._ours.optouts()) - len(known)
        self.added["corrections"] = 0
        before, covering = self._count_endpoints(), defaultdict(list)
        for entry, theirs in self._rows("SELECT entry, endpoint FROM covered_by"):
            covering[theirs].append(entry)
        for theirs, url, domains in self._rows("SELECT id, url, domains FROM endpoints").fetchall():
            with transaction(self._db):
                ours = register_endpoint(self._db, parse_url(url), json.loads(domains))
                cover(self._db, ours, covering[theirs])
                if has_opted_out(self._db, ours, opted_out):
                    forget(self._db, ours)
                elif not self._was_told_to_stop(ours):
                    self._take_history(theirs, ours)
                    self._take_latest(theirs, ours)
        self.added["endpoints"] = self._count_endpoints() - before
        return self.added

    def _was_told_to_stop(self, endpoint: int) -> bool:
        """Whether it opted out by a rule about its query, which makes no entry on the list."""
        query = "SELECT 1 FROM endpoints WHERE id = ? AND reason = ?"
        return bool(self._db.execute(query, (endpoint, Reason.OPTED_OUT)).fetchone())

    def _refuse_a_copy(self) -> None:
        """Refuses a copy that went on under the same vantage: the days can't be added up."""
        query = (
            "SELECT public_id, max(o.at), o.vantage, name FROM observations o JOIN vantages"
            " ON vantages.id = o.vantage JOIN endpoints ON endpoints.id = endpoint"
            " WHERE own AND o.at >= ? GROUP BY o.vantage"
        )
        for key, at, vantage, name in self._rows(query, (oldest_kept(self._now),)):
            if self._db.execute(
                "SELECT 1 FROM vantages WHERE id = :vantage AND own AND NOT EXISTS (SELECT 1"
                " FROM observations WHERE at = :at AND vantage = :vantage"
                " AND endpoint = (SELECT id FROM endpoints WHERE public_id = :key))",
                {"vantage": self._vantages[vantage], "at": at, "key": key},
            ).fetchone():
                raise InputError(
                    f"the two ledgers are copies of one, and the other has probed as {name} since; "
                    "a second vantage needs a new ledger, or its own --vantage from the start"
                )

    def _count_endpoints(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM endpoints").fetchone()[0])

    def _vantage(self, name: str, origin: str) -> int:
        if known := self._db.execute(
            "SELECT id FROM vantages WHERE origin = ?", (origin,)
        ).fetchone():
            return int(known[0])
        if self._db.execute("SELECT 1 FROM vantages WHERE name = ?", (name,)).fetchone():
            raise InputError(
                f"this ledger has another vantage called {name}; "
                "give the imported one a name of its own with --vantage NAME"
            )
        return add_vantage(self._db, name, origin, own=False)

    def _take_history(self, theirs: int, ours: int) -> None:
        def take(table: str, columns: str, only: str = "1", insert: str | None = None) -> None:
            query = f"SELECT vantage, {columns} FROM {table} WHERE endpoint = ? AND ({only})"
            rows = [(ours, self._vantages[v], *rest) for v, *rest in self._rows(query, (theirs,))]
            insert = insert or f"INSERT OR IGNORE {into(table, columns)}"
            self.added[table] += self._db.executemany(insert, rows).rowcount

        corrected = "(endpoint, at, vantage) IN (SELECT endpoint, at, vantage FROM corrections)"
        take("observations", COLUMNS, only=f"at >= {oldest_kept(self._now)} OR {corrected}")
        take("days", f"day, {SUMS}", insert=KEEP_FULLER_DAY)
        with logging_new(self._db):
            take("events", "at, kind, details, exchanges", insert=_ADD_EVENT)
            take("corrections", "at, made_at, state, note", only=_OBSERVED)
        roll_up(self._db, ours, self._now)

    def _take_latest(self, theirs: int, ours: int) -> None:
        """Takes their latest reading if it is newer, unless this ledger has watched it too."""
        names = (*LATEST, "alive_at")
        row = self._rows(f"SELECT {', '.join(names)} FROM endpoints WHERE id = ?", (theirs,))
        latest: dict[str, Any] = dict(zip(names, row.fetchone(), strict=True)) | {"id": ours}
        if latest["at"] is None:
            return
        latest["vantage"] = self._vantages[latest["vantage"]]
        self._db.execute(
            "UPDATE endpoints SET alive_at = :alive_at"
            " WHERE id = :id AND :alive_at > coalesce(alive_at, 0)",
            latest,
        )
        taken = self._db.execute(
            f"UPDATE endpoints SET {', '.join(f'{name} = :{name}' for name in LATEST)},"
            " standing = NULL, shortcut = NULL WHERE id = :id AND :at > coalesce(at, 0)"
            " AND (tier IS NULL OR standing IS NULL)",
            latest,
        )
        if not taken.rowcount:
            return
        for row in self._rows("SELECT ?, line FROM readings WHERE endpoint = ?", (ours, theirs)):
            self._db.execute("INSERT OR REPLACE INTO readings VALUES (?, ?)", row)
        query = "SELECT ?, 0, whole, digest, tools FROM surfaces WHERE endpoint = ?"
        for row in self._rows(query, (ours, theirs)):
            self._db.execute("INSERT OR REPLACE INTO surfaces VALUES (?, ?, ?, ?, ?)", row)
