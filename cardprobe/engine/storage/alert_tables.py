"""The alerts' tables, as version 5 of the ledger made them. Times are in seconds.

They hold no text of a message. That is written from the events when it is sent.
"""

TABLES = """
CREATE TABLE destinations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    salt BLOB NOT NULL,
    digest BLOB NOT NULL,       -- scrypt of its URL, which is never stored
    name TEXT NOT NULL,         -- its position and its service
    after_seq INTEGER NOT NULL, -- the last event from before it was first given
    absent_since REAL,          -- when watch first ran without it
    failing_since REAL,
    cause TEXT
);
CREATE TABLE alert_events (     -- those yet to be decided, and announced outages that go on
    destination INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    endpoint INTEGER NOT NULL,
    screened INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0,  -- an outage needs a failure after this
    incident INTEGER,           -- once announced: the seq of the first outage in its message
    host_down_at REAL,          -- when its whole host was announced as down
    PRIMARY KEY (destination, seq)
) WITHOUT ROWID;
CREATE INDEX alert_events_endpoint ON alert_events (endpoint);
CREATE TABLE alert_figures (    -- when each number or date in an endpoint's texts last changed
    endpoint INTEGER NOT NULL,
    destination INTEGER NOT NULL,
    changes TEXT NOT NULL,
    PRIMARY KEY (endpoint, destination)
) WITHOUT ROWID;
CREATE TABLE outbox (           -- a row for each event of each message
    destination INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    endpoint INTEGER NOT NULL,
    message INTEGER NOT NULL,
    topic TEXT NOT NULL,
    incident INTEGER,
    probed INTEGER NOT NULL,
    watched INTEGER NOT NULL,
    tries INTEGER NOT NULL DEFAULT 0,
    overtaken INTEGER NOT NULL DEFAULT 0,  -- another has been delivered since it failed
    strikes INTEGER NOT NULL DEFAULT 0,    -- its failures after being overtaken
    PRIMARY KEY (destination, message, seq)
) WITHOUT ROWID;
CREATE INDEX outbox_endpoint ON outbox (endpoint);
CREATE TRIGGER events_alert AFTER INSERT ON events
    WHEN (SELECT own FROM vantages WHERE id = new.vantage)
        AND (SELECT tier FROM endpoints WHERE id = new.endpoint)
    BEGIN INSERT INTO alert_events (destination, seq, endpoint)
        SELECT id, new.seq, new.endpoint FROM destinations; END;
CREATE TRIGGER alerts_forget AFTER UPDATE OF standing ON endpoints WHEN new.standing IS NULL
    BEGIN DELETE FROM alert_events WHERE endpoint = new.id; DELETE FROM outbox
        WHERE endpoint = new.id; DELETE FROM alert_figures WHERE endpoint = new.id; END;
CREATE TRIGGER destinations_forget AFTER DELETE ON destinations
    BEGIN DELETE FROM alert_events WHERE destination = old.id; DELETE FROM outbox
        WHERE destination = old.id; DELETE FROM alert_figures WHERE destination = old.id; END;
"""
