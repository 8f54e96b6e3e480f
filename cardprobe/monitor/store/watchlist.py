"""Which endpoints are watched, and which of them are to be probed now."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum

from cardprobe.core.urls import Target
from cardprobe.engine.politeness.optout import covering_keys
from cardprobe.engine.storage.database import transaction, unpack
from cardprobe.engine.storage.erasure import OPTED_OUT, cover, optout_params
from cardprobe.engine.storage.host_rules import welcome_at
from cardprobe.engine.storage.remotes import NAMED_BY_LIVE
from cardprobe.monitor import schedule
from cardprobe.monitor.observation import public_id, remembered_in
from cardprobe.monitor.probe import ProbeJob, Shortcut
from cardprobe.protocol.handshake import Handshake
from cardprobe.protocol.states import State

_WATCHED = f"FROM endpoints WHERE tier IS NOT NULL AND id NOT IN ({OPTED_OUT})"
_UNWATCHED = "tier = NULL, interval = NULL, retired_tier = NULL"


class Listing(StrEnum):
    """What last put an endpoint on the list, or took it off."""

    FILE = "file"
    HARVEST = "harvest"
    DROPPED = "dropped"
    """By `--drop FILE`. Only a file, or `--add --harvested`, adds it again."""
    HARVEST_DROPPED = "harvest_dropped"
    """By `--drop --harvested`. A later command with `--harvested` adds it again."""


def unlisted_remotes(db: sqlite3.Connection, among: list[str] | None = None) -> list[str]:
    """Returns the URLs of live entries that are not watched, and that nobody has dropped."""
    live = "SELECT subject FROM needs CROSS JOIN servers ON id = server WHERE kind = 'remote'"
    live += " AND status != 'deleted'"
    listed = "SELECT url FROM endpoints WHERE (tier IS NOT NULL OR listing IS NOT NULL)"
    if among is not None:
        live += " AND subject IN (SELECT value FROM json_each(:urls))"
        listed += " AND public_id IN (SELECT value FROM json_each(:keys))"
    given = {"urls": json.dumps(among), "keys": json.dumps(list(map(public_id, among or ())))}
    return [url for (url,) in db.execute(f"{live} EXCEPT {listed}", given)]


def register_endpoint(db: sqlite3.Connection, target: Target, domains: Iterable[str] = ()) -> int:
    """The id of this endpoint, which is entered unwatched if it is new."""
    key = public_id(target.url)
    with transaction(db):
        row = db.execute("SELECT id, domains FROM endpoints WHERE public_id = ?", (key,)).fetchone()
        if row is None:
            query = "INSERT INTO endpoints (public_id, url, host) VALUES (?, ?, ?)"
            row = db.execute(query, (key, target.url, target.host)).lastrowid or 0, "[]"
            cover(db, row[0], covering_keys(target))
        if (merged := json.dumps(sorted({*json.loads(row[1]), *domains}))) != row[1]:
            db.execute("UPDATE endpoints SET domains = ? WHERE id = ?", (merged, row[0]))
    return int(row[0])


class Watchlist:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(
        self,
        endpoints: Mapping[Target, Iterable[str]],
        tier: int | None,
        by: Listing = Listing.FILE,
    ) -> int:
        """Watches these, and returns how many are new. With no tier, the others keep theirs."""
        new = 0
        with transaction(self._db):
            for target, domains in endpoints.items():
                endpoint = register_endpoint(self._db, target, domains)
                query = "SELECT tier, listing FROM endpoints WHERE id = ?"
                held, listing = self._db.execute(query, (endpoint,)).fetchone()
                if by == Listing.HARVEST and listing == Listing.DROPPED:
                    continue
                if listing not in (by, Listing.FILE):
                    query = "UPDATE endpoints SET listing = ? WHERE id = ?"
                    self._db.execute(query, (by, endpoint))
                if (wanted := tier or held or schedule.DEFAULT_TIER) != held:
                    self._db.execute(
                        "UPDATE endpoints SET tier = ?, interval = ?, due = 0,"
                        " retired_at = NULL, retired_tier = NULL WHERE id = ?",
                        (wanted, wanted * 60, endpoint),
                    )
                new += held is None
        return new

    def drop(self, targets: Iterable[Target]) -> int:
        """Stops watching these, and returns how many were watched. Their history stays."""
        query = f"UPDATE endpoints SET {_UNWATCHED}, listing = ? WHERE public_id = ?"
        with transaction(self._db):
            before = self.count()
            self._db.executemany(query, [(Listing.DROPPED, public_id(t.url)) for t in targets])
            return before - self.count()

    def drop_harvested(self) -> int:
        """Stops watching the harvest's remotes, and returns how many were watched."""
        with transaction(self._db):
            before = self.count()
            self._db.execute(
                f"UPDATE endpoints SET {_UNWATCHED}, listing = ?"
                f" WHERE listing = ? OR (listing IS NOT ? AND {NAMED_BY_LIVE})",
                (Listing.HARVEST_DROPPED, Listing.HARVEST, Listing.DROPPED),
            )
            return before - self.count()

    def count_remotes(self, listing: Listing) -> int:
        """Returns how many remotes of live entries are listed in this way."""
        query = f"SELECT count(*) FROM endpoints WHERE listing = ? AND {NAMED_BY_LIVE}"
        return int(self._db.execute(query, (listing,)).fetchone()[0])

    def release_dropped(self) -> None:
        """Lets the harvest add the remotes that `--drop FILE` took off."""
        query = f"UPDATE endpoints SET listing = ? WHERE listing = ? AND {NAMED_BY_LIVE}"
        self._db.execute(query, (Listing.HARVEST_DROPPED, Listing.DROPPED))

    def note_turn(self, endpoint: int, seconds: float) -> None:
        query = "UPDATE endpoints SET turn_ms = ? WHERE id = ? AND at IS NOT NULL"
        self._db.execute(query, (round(seconds * 1000), endpoint))

    def count(self) -> int:
        return self.load()[0]

    def hosts(self) -> int:
        query = "SELECT count(DISTINCT host) FROM endpoints WHERE tier"
        return int(self._db.execute(query).fetchone()[0])

    def load(self) -> tuple[int, float]:
        """How many are watched, and the probes a second that they need."""
        query = "SELECT count(tier), total(1.0 / interval) FROM endpoints"
        watched, rate = self._db.execute(query).fetchone()
        return watched, rate

    def everything(self, opted_out: Iterable[str]) -> list[tuple[int, str]]:
        """Returns the id and host of every watched endpoint."""
        return self._db.execute(f"SELECT id, host {_WATCHED}", optout_params(opted_out)).fetchall()

    def due(self, now: float, opted_out: Iterable[str]) -> list[tuple[int, str]]:
        """Ids and hosts, the longest overdue first. A clock that was set back delays nothing."""
        query = f"SELECT id, host {_WATCHED} AND (due <= :now OR due > :never) ORDER BY due"
        times = {"now": now, "never": now + 2 * schedule.DAY}
        return self._db.execute(query, times | optout_params(opted_out)).fetchall()

    def take(self, endpoint: int, now: float) -> ProbeJob | None:
        """Returns its job, or puts it off and returns None if the budget or Retry-After says so."""
        url, host, stored, reached = self._db.execute(
            "SELECT url, host, shortcut, coalesce(redirects_to, public_id) FROM endpoints"
            " WHERE id = ?",
            (endpoint,),
        ).fetchone()
        spent = self._db.execute(
            "SELECT at / 1000.0, requests FROM observations JOIN vantages ON id = vantage"
            " WHERE own AND at BETWEEN :since AND :until AND endpoint IN"
            " (SELECT id FROM endpoints WHERE public_id = :reached OR redirects_to = :reached)"
            " ORDER BY at",
            {"since": (now - schedule.DAY) * 1000, "until": (now + 1) * 1000, "reached": reached},
        ).fetchall()
        ready = max(schedule.affordable_at(spent, now), welcome_at(self._db, host, now))
        if ready > now:
            self.put_off(endpoint, ready)
            return None
        shortcut = None
        if fields := stored and json.loads(stored):
            shortcut = Shortcut(**fields | {"handshake": Handshake(**fields["handshake"])})
        last = self._db.execute(  # an imported reading has no standing
            "SELECT line FROM readings JOIN endpoints ON id = endpoint"
            " WHERE id = ? AND state IN (?, ?) AND standing IS NOT NULL",
            (endpoint, State.GATED, State.MOVED),
        ).fetchone()
        remembered = remembered_in(unpack(last[0])) if last else ()
        return ProbeJob(endpoint, url, host, now, schedule.allowance(spent), shortcut, remembered)

    def put_off(self, endpoint: int, until: float) -> None:
        self._db.execute("UPDATE endpoints SET due = ? WHERE id = ?", (until, endpoint))

    def recently_answered(self) -> Iterator[str]:
        """A URL on each of some hosts that were up at this ledger's last probe of them."""
        query = (
            "SELECT url FROM endpoints WHERE up AND standing IS NOT NULL"
            " GROUP BY host ORDER BY max(at) DESC LIMIT 64"
        )
        return (url for (url,) in self._db.execute(query).fetchall())
