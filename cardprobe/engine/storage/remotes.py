"""The harvested remotes, which both the census and the monitor read."""

import json
import sqlite3
from collections.abc import Sequence

from cardprobe.core.urls import Target, probeable

Names = Sequence[str] | None

UNDER_WAY = "registry pass"
"""The bookmark of a pass over the registry that has not ended."""
_HARVESTS = "harvests ended"


def harvested_remotes(db: sqlite3.Connection, names: Names = None) -> list[Target]:
    rows = db.execute(f"{needs_query(names)} AND kind = 'remote'", {"names": json.dumps(names)})
    return [target for _, url in rows if (target := probeable(url))]


def named_by(which: str) -> str:
    """Returns SQL for whether such a row of `servers` names the row of `endpoints` at hand."""
    return (
        "EXISTS (SELECT 1 FROM needs JOIN servers ON servers.id = server"
        f" WHERE kind = 'remote' AND subject = endpoints.url AND {which})"
    )


NAMED_BY_LIVE = named_by("status != 'deleted'")


def pass_is_under_way(db: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM bookmarks WHERE name = ? AND value != 'null'"
    return bool(db.execute(query, (UNDER_WAY,)).fetchone())


def note_harvest_ended(db: sqlite3.Connection) -> None:
    query = "INSERT INTO bookmarks VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1"
    db.execute(query, (_HARVESTS,))


def harvests_ended(db: sqlite3.Connection) -> int:
    """A number that moves whenever a harvest, whole or not, has finished writing entries."""
    row = db.execute("SELECT value FROM bookmarks WHERE name = ?", (_HARVESTS,)).fetchone()
    return int(row[0]) if row else 0


def needs_query(names: Names) -> str:
    chosen = "" if names is None else " AND name IN (SELECT value FROM json_each(:names))"
    servers = f"SELECT id FROM servers WHERE status != 'deleted'{chosen}"
    return f"SELECT DISTINCT kind, subject FROM needs WHERE server IN ({servers})"
