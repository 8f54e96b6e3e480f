"""What `watch` remembers of its list, as version 5 of the ledger made it."""

TABLES = ""
