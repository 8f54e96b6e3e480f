"""Uptime and latency. A probe that learned nothing counts in neither."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cardprobe.monitor.observation import Observation
from cardprobe.monitor.schedule import DAY

DAY_MS = DAY * 1000
DAYS_KEPT_WHOLE = 7
"""Observations older than this many whole days survive only in their day's sums."""


@dataclass(frozen=True, slots=True)
class Sums:
    """Of one endpoint, from one vantage, over a day or any other period."""

    up: int
    down: int
    unknown: int
    observed_seconds: int
    median_ms: int | None
    p95_ms: int | None
    up_weight: int
    down_weight: int


def oldest_kept(now: int) -> int:
    return (now // DAY_MS - DAYS_KEPT_WHOLE) * DAY_MS


def sum_up(observations: Iterable[Observation]) -> Sums:
    listed = list(observations)
    ups = [observation.up for observation in listed]
    latencies = sorted(o.latency_ms for o in listed if o.latency_ms is not None)
    return Sums(
        up=ups.count(True),
        down=ups.count(False),
        unknown=ups.count(None),
        observed_seconds=sum(o.covers for o in listed if o.up is not None),
        median_ms=percentile(latencies, 50),
        p95_ms=percentile(latencies, 95),
        up_weight=sum(o.weight for o in listed if o.up),
        down_weight=sum(o.weight for o in listed if o.up is False),
    )


def percentile(ascending: Sequence[int], rank: int) -> int | None:
    """By nearest rank, so it is always a value that was measured."""
    return ascending[math.ceil(len(ascending) * rank / 100) - 1] if ascending else None
