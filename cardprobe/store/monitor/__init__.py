"""The monitor's part of the ledger."""
