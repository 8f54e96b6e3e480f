"""Retires the endpoints that no live entry names any more, and brings back those that one does."""

import sqlite3
from collections import Counter

from cardprobe.engine.storage.database import transaction
from cardprobe.engine.storage.remotes import NAMED_BY_LIVE, named_by
from cardprobe.monitor.store.watchlist import Listing

_DELETED = named_by("status = 'deleted'")
_EVER_NAMED = f"(registry_change IS NOT NULL OR {named_by('true')})"
_UNRECORDED = "tier IS NOT NULL AND listing IS NULL"


def retire(db: sqlite3.Connection, now: float) -> int:
    """Returns how many it retired. It needs a whole listing: any entry may take over a remote."""
    return db.execute(
        "UPDATE endpoints SET retired_at = :now, retired_tier = tier, tier = NULL, interval = NULL,"
        " registry_change = coalesce(registry_change, 'entry_deleted')"
        " WHERE retired_at IS NULL AND (tier IS NULL OR listing = :harvest)"
        f" AND (registry_change IS NOT NULL OR {_DELETED}) AND NOT {NAMED_BY_LIVE}",
        {"now": round(now * 1000), "harvest": Listing.HARVEST},
    ).rowcount


def bring_back(db: sqlite3.Connection) -> int:
    """Returns how many retired endpoints a live entry names again. Each gets its tier back."""
    return db.execute(
        "UPDATE endpoints SET tier = retired_tier, interval = retired_tier * 60, due = 0,"
        " retired_at = NULL, retired_tier = NULL, registry_change = NULL"
        f" WHERE retired_at IS NOT NULL AND {NAMED_BY_LIVE}"
    ).rowcount


def count_retired(db: sqlite3.Connection) -> int:
    """Returns how many endpoints would be watched if they were not retired."""
    return int(db.execute("SELECT count(retired_tier) FROM endpoints").fetchone()[0])


def infer_listings(db: sqlite3.Connection, live_remotes: int) -> int:
    """Decides who added the endpoints of a version 4 ledger, and returns how many the harvest did.

    `--harvested` added every remote at one tier, and with no card's domain. So it was used only if
    such endpoints outnumber half of the live remotes. All others are taken to be a file's.
    """
    with transaction(db):
        if not db.execute(f"SELECT 1 FROM endpoints WHERE {_UNRECORDED}").fetchone():
            return 0
        alike = f"{_UNRECORDED} AND {_EVER_NAMED} AND domains = '[]'"
        tiers = Counter(tier for (tier,) in db.execute(f"SELECT tier FROM endpoints WHERE {alike}"))
        [(tier, harvested)] = tiers.most_common(1) or [(0, 0)]
        if harvested <= live_remotes / 2:
            tier, harvested = 0, 0
        db.execute(
            f"UPDATE endpoints SET listing = iif({alike} AND tier = ?, ?, ?) WHERE {_UNRECORDED}",
            (tier, Listing.HARVEST, Listing.FILE),
        )
        return harvested
