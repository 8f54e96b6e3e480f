"""All that `/metrics` says of the endpoints, read in one pass."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from cardprobe.serve.directory.snapshot import Snapshot, Status, masked_url

_IS_DUE = "tier AND due <= :now / 1000.0"
_COLUMNS = ("status", "public_id", "never_shown_url", "at", "up", "latency_ms")
# One row of arrays, and no call into Python: each row or call would queue for the GIL.
_QUERY = (
    f"SELECT count(*) FILTER (WHERE {_IS_DUE}), min(nullif(due, 0)) FILTER (WHERE {_IS_DUE}),"
    f" {', '.join(f'json_group_array({column})' for column in _COLUMNS)} FROM listed"
    " WHERE retired_at IS NULL"
)


@dataclass(frozen=True)
class Survey:
    by_status: dict[Status, int]
    due: int
    """How many probes are due."""
    overdue_seconds: float
    """The longest wait. A first probe has no due time."""
    latest_probes: Iterator[tuple[str, str, int, int | None, int | None]]
    """Public id, masked URL, time, up and latency. A stale reading has neither of the last two."""


def survey(ledger: Snapshot) -> Survey:
    [(due, oldest, *arrays)] = ledger.rows(_QUERY)
    statuses, *columns = map(json.loads, arrays)
    counts, stale = Counter(statuses), Status.STALE.value
    return Survey(
        by_status={status: counts[status] for status in Status if status != Status.RETIRED},
        due=due,
        overdue_seconds=ledger.now / 1000 - oldest if oldest else 0.0,
        latest_probes=(
            (key, masked_url(url), at, None, None)
            if status == stale
            else (key, masked_url(url), at, up, latency)
            for status, key, url, at, up, latency in zip(statuses, *columns, strict=True)
            if at is not None
        ),
    )
