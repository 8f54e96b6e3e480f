"""What a harvest still has to get."""

import json
import sqlite3
from collections.abc import Iterable, Sequence

from cardprobe.census.facts import Kind, Need
from cardprobe.census.sources.asking import NOT_ASKED
from cardprobe.monitor.observation import public_id
from cardprobe.text import timestamp
from cardprobe.urls import Target, probeable
from cardprobe.wire import NETWORK_FAILURES

FRESH_SECONDS = 24 * 3600
PROBE_SECONDS = 3600

_CLOCK_SLACK = 300

Names = Sequence[str] | None
"""None means every server."""


def fresh_span(now: float) -> tuple[str, str]:
    """A time in the future was written under a wrong clock, and is not fresh."""
    return timestamp(now - FRESH_SECONDS), timestamp(now + _CLOCK_SLACK)


def wanted_facts(db: sqlite3.Connection, names: Names, now: float, refresh: bool) -> list[Need]:
    """Those never tried come first. Those that failed come last, so that they starve no others."""
    oldest, newest = fresh_span(now)
    rows = db.execute(
        f"SELECT kind, subject FROM ({_needs(names)} AND kind != 'remote')"
        " LEFT JOIN facts USING (kind, subject)"
        " WHERE :refresh OR value IS NULL OR observed_at NOT BETWEEN :oldest AND :newest"
        " ORDER BY coalesce(observed_at, attempted_at) IS NOT NULL,"
        " coalesce(why_unknown NOT LIKE :not_asked, 0), observed_at, random()",
        {
            "names": json.dumps(names),
            "refresh": refresh,
            "oldest": oldest,
            "newest": newest,
            "not_asked": f"{NOT_ASKED}%",
        },
    )
    return [(Kind(kind), subject) for kind, subject in rows]


def harvested_remotes(db: sqlite3.Connection, names: Names = None) -> list[Target]:
    rows = db.execute(f"{_needs(names)} AND kind = 'remote'", {"names": json.dumps(names)})
    return [target for _, url in rows if (target := probeable(url))]


def not_probed_lately(
    db: sqlite3.Connection, targets: Iterable[Target], now: float
) -> list[Target]:
    """Silence is never fresh: with few hosts it may have been this machine's own outage."""
    query = (
        "SELECT 1 FROM endpoints WHERE public_id = ? AND at / 1000.0 BETWEEN ? AND ?"
        " AND reason NOT IN (SELECT value FROM json_each(?))"
    )
    span = now - PROBE_SECONDS, now + _CLOCK_SLACK, json.dumps(list(NETWORK_FAILURES))
    return [t for t in targets if not db.execute(query, (public_id(t.url), *span)).fetchone()]


def _needs(names: Names) -> str:
    chosen = "" if names is None else " AND name IN (SELECT value FROM json_each(:names))"
    servers = f"SELECT id FROM servers WHERE status != 'deleted'{chosen}"
    return f"SELECT DISTINCT kind, subject FROM needs WHERE server IN ({servers})"
