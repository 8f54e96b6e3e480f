"""Changes the watch list as a command asks, and tells the operator what follows from it."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Mapping

from cardprobe.core.text import count
from cardprobe.core.urls import Target
from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.remotes import harvested_remotes, pass_is_under_way
from cardprobe.engine.terminal import warn
from cardprobe.monitor.store.crowding import Crowding, crowded_hosts
from cardprobe.monitor.store.retirement import infer_listings, retire
from cardprobe.monitor.store.watchlist import Listing, Watchlist

_MOST_HOSTS_NAMED = 5


def add_to_list(
    db: sqlite3.Connection,
    of_file: Mapping[Target, Iterable[str]],
    tier: int | None,
    *,
    harvested: bool,
    dropped_too: bool = False,
) -> tuple[int, set[str]]:
    """Returns how many endpoints are new, and the hosts of all that were given.

    Without `dropped_too`, the harvest adds no remote that was dropped by hand.
    """
    watchlist = Watchlist(db)
    with transaction(db):
        added, remotes = watchlist.add(of_file, tier), harvested_remotes(db) if harvested else []
        if harvested and (inferred := infer_listings(db, len(remotes))):
            retired = 0 if pass_is_under_way(db) else retire(db, time.time())
            warn(
                f"an earlier version did not record who added {count(inferred, 'endpoint')}. Each "
                f"is taken to be the harvest's and follows the registry ({retired:,} retired now). "
                "Keep any that your own FILE lists with `watch FILE --add`"
            )
        if harvested and dropped_too:
            watchlist.release_dropped()
        elif harvested and (dropped := watchlist.count_remotes(Listing.DROPPED)):
            warn(
                f"left out: {count(dropped, 'remote')} that `--drop` took off the list. "
                "`watch --harvested --add` undoes that"
            )
        added += watchlist.add(dict.fromkeys(remotes, ()), tier, Listing.HARVEST)
    return added, {target.host for target in (*of_file, *remotes)}


def drop_from_list(db: sqlite3.Connection, of_file: Iterable[Target], *, harvested: bool) -> int:
    """Returns how many endpoints are no longer watched."""
    watchlist = Watchlist(db)
    with transaction(db):
        dropped = watchlist.drop(of_file)
        if not harvested:
            return dropped
        infer_listings(db, len(harvested_remotes(db)))
        if shared := watchlist.count_remotes(Listing.FILE):
            warn(
                f"this also drops {count(shared, 'endpoint')} that a FILE had added. "
                "`watch FILE --add` undoes that"
            )
        return dropped + watchlist.drop_harvested()


def warn_of_crowding(db: sqlite3.Connection, hosts: Collection[str], host_delay: float) -> None:
    """Names the slowest of these hosts that can't keep their tiers, and counts the rest."""
    crowded = [each for each in crowded_hosts(db, host_delay) if each.host in hosts]
    for each in crowded[:_MOST_HOSTS_NAMED]:
        warn(_in_words(each))
    if rest := crowded[_MOST_HOSTS_NAMED:]:
        endpoints = count(sum(each.endpoints for each in rest), "endpoint")
        warn(f"the same holds for {count(len(rest), 'more host')}, with {endpoints}")


def _in_words(crowded: Crowding) -> str:
    real, planned = _minutes(crowded.intervals.values()), _minutes(crowded.intervals)
    return (
        f"{crowded.host} has {count(crowded.endpoints, 'endpoint')} and gets one probe at a time, "
        f"so each is probed about every {real} minutes, not every {planned}"
        + ("" if crowded.measured else " (longer if the host is slow)")
    )


def _minutes(seconds: Collection[int]) -> str:
    return " to ".join(dict.fromkeys(f"{round(pick(seconds) / 60):,}" for pick in (min, max)))
