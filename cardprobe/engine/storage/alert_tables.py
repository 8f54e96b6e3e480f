"""The alerts' tables, as version 5 of the ledger made it."""

TABLES = ""
