"""What `watch` remembers of its list, as version 5 of the ledger made it.

An endpoint is *retired* when entries of the registry named it, none that is live does now, and no
file lists it. It is then neither probed nor listed, and its history stays.

| Column of `endpoints` | Holds |
|---|---|
| `retired_at` | When it was retired, in milliseconds. Null unless it is retired now |
| `registry_change` | Why an entry last stopped naming it: `entry_deleted` or `remote_moved`. It is
  the reason for a retirement, but may be set on an endpoint that is not retired |
| `retired_tier` | The tier to go back to. `tier` is null while it is retired |
| `listing` | A `Listing` of monitor/store/watchlist.py. Null if no command has added or dropped it,
  or if an earlier version did |
| `turn_ms` | For how long its last probe kept other probes from its host, with the pause after |

The first four are the state of the list, like `tier`, and so outlast an opt-out.
"""

TABLES = """
ALTER TABLE endpoints ADD COLUMN retired_at INTEGER;
ALTER TABLE endpoints ADD COLUMN registry_change TEXT;
ALTER TABLE endpoints ADD COLUMN retired_tier INTEGER;
ALTER TABLE endpoints ADD COLUMN listing TEXT;
ALTER TABLE endpoints ADD COLUMN turn_ms INTEGER;
CREATE INDEX endpoints_host ON endpoints (host) WHERE tier IS NOT NULL;
CREATE TRIGGER turns_are_forgotten AFTER UPDATE OF at ON endpoints WHEN new.at IS NULL
    BEGIN UPDATE endpoints SET turn_ms = NULL WHERE id = new.id; END;
CREATE TABLE unreported_events (  -- those that a harvest made, until `watch` has printed them
    seq INTEGER PRIMARY KEY
);
"""
