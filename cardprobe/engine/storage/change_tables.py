"""What the monitor remembers to notice changes, as version 5 of the ledger made it."""

TABLES = ""
