"""Files: the user's inputs, the run journal and what is written from it, and the ledger."""
