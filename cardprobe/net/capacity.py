"""How many jobs this machine can run at once: by its limit on files, and by how busy it is."""

import sys
from contextlib import suppress

from cardprobe.net.flow import Flow

_RESERVED_FILES = 64
_FILES_PER_JOB = 3  # IPv6 and IPv4 are raced, while a connection to another host is kept
_FIRST_SLOTS = 32
_FEWEST_SLOTS = 4
# An exchange needs a handful of turns of the event loop, and all must fit well in its deadline.
_LAG_SHARE_OF_DEADLINE = 1 / 40
_LEAST_TOLERATED_LAG = 0.05


class Governor:
    """Time spent waiting for our own CPU counts against a host's deadline, so it is kept short."""

    def __init__(self, flow: Flow, deadline: float) -> None:
        self._flow, self._ceiling = flow, flow.slots
        self._tolerated = max(_LEAST_TOLERATED_LAG, deadline * _LAG_SHARE_OF_DEADLINE)
        flow.resize(min(_FIRST_SLOTS, self._ceiling))

    def lagged(self, seconds: float) -> None:
        slots = self._flow.slots
        if seconds > self._tolerated:
            self._resize(slots * 3 // 4)
        elif seconds < self._tolerated / 2 and self._flow.active >= slots * 3 // 4:
            self._resize(slots + slots // 4 + 1)

    def ran_short(self) -> None:
        """Of files, ports or memory."""
        self._resize(min(self._flow.slots, self._flow.active) * 3 // 4)

    def _resize(self, slots: int) -> None:
        self._flow.resize(min(self._ceiling, max(_FEWEST_SLOTS, slots)))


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
