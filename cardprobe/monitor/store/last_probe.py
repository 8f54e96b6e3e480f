"""When this ledger's own `watch` last probed. Observations can't say: a harvest makes them too."""

import sqlite3

_BOOKMARK = "last probe of watch"

LAST_PROBE = f"""
SELECT coalesce(
    (SELECT CAST(value AS INTEGER) FROM bookmarks WHERE name = '{_BOOKMARK}'),
    (SELECT max(at) FROM endpoints NOT INDEXED
        WHERE tier AND vantage IN (SELECT id FROM vantages WHERE own)
        AND url NOT IN (SELECT subject FROM needs WHERE kind = 'remote'))
)
"""
"""The time in milliseconds, or null. A ledger that an earlier release watched has no bookmark, and
goes by the watched endpoints that no harvest probes."""


def note_probe(db: sqlite3.Connection, now: float) -> None:
    db.execute("REPLACE INTO bookmarks VALUES (?, ?)", (_BOOKMARK, round(now * 1000)))
