def audit() -> None:
    """Check that a directory has not rewritten its history."""
    raise NotImplementedError
