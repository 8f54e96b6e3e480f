"""`cardprobe serve`: the directory and the census over a ledger. It writes and fetches nothing."""
