"""How many jobs this machine can run at once."""

import sys
from contextlib import suppress

_RESERVED_FILES = 64
_FILES_PER_JOB = 3  # IPv6 and IPv4 are raced, while a connection to another host is kept


def slots_within_file_limit(wanted: int) -> int:
    """Raises the limit on open files where that is allowed, and fits under it."""
    if sys.platform == "win32":
        return min(wanted, 200)  # select() there takes 512 sockets
    import resource

    needed = _RESERVED_FILES + _FILES_PER_JOB * wanted
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < needed:
        with suppress(ValueError, OSError):
            raised = needed if hard < 0 else min(needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
        return max(1, min(wanted, (soft - _RESERVED_FILES) // _FILES_PER_JOB))
    return wanted
