"""How the delivery of alerts is going. It names no destination and no endpoint."""

from cardprobe.alerts.store import backlog
from cardprobe.serve.directory.snapshot import Snapshot


def delivery(ledger: Snapshot) -> tuple[int, int, float]:
    """The messages pending, the destinations failing, and the seconds since the first began to."""
    found = backlog(ledger.db)
    since = found.failing_since
    return found.pending, found.failing, 0 if since is None else max(0, ledger.now / 1000 - since)
