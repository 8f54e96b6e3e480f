"""What the monitor remembers to notice changes, as version 5 of the ledger made it."""

# An opt-out clears `standing`, and so does an import that replaces this ledger's own reading.
TABLES = """
CREATE TABLE baselines (
    endpoint INTEGER PRIMARY KEY,
    known BLOB NOT NULL         -- packed: a Baseline
);
CREATE TRIGGER baselines_follow_standing AFTER UPDATE OF standing ON endpoints
    WHEN NEW.standing IS NULL BEGIN DELETE FROM baselines WHERE endpoint = NEW.id; END;
"""
