"""`cardprobe serve`: the status directory over a ledger. It writes nothing and fetches nothing."""
