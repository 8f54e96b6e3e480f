def backup() -> None:
    """Copy the ledger, even while it is in use."""
    raise NotImplementedError
