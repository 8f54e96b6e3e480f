"""The log's tables, as version 5 of the ledger made them."""

TABLES = """
CREATE TABLE log (
    position INTEGER PRIMARY KEY,  -- from 0
    leaf TEXT NOT NULL
);
CREATE TABLE log_nodes (        -- the hashes of full subtrees, but for the smallest
    width INTEGER NOT NULL,
    start INTEGER NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (width, start)
) WITHOUT ROWID;
CREATE TABLE log_openings (     -- what ties a leaf to its record, until an opt-out erases it
    position INTEGER PRIMARY KEY,
    endpoint INTEGER NOT NULL,
    seq INTEGER,                -- of an event
    correction TEXT,            -- the name of a correction
    secret BLOB NOT NULL,       -- random, and never served: each part's salt is made from it
    stored BLOB NOT NULL,       -- a digest of the record as the ledger held it, unmasked
    parts BLOB NOT NULL         -- packed
);
CREATE INDEX log_openings_endpoint ON log_openings (endpoint);
CREATE INDEX log_openings_seq ON log_openings (seq);
CREATE TABLE log_key (
    public BLOB NOT NULL        -- of the key beside the ledger, to notice its loss
);
"""
