"""The census's part of the ledger."""
