"""An endpoint's uptime and latency over a period. A probe that learned nothing counts in neither.

Probes from several vantages are pooled. Time is not: two that watched the same hour observed one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from cardprobe.monitor.observation import Observation
from cardprobe.monitor.schedule import DAY

DAY_MS = DAY * 1000
DAYS_KEPT_WHOLE = 7
"""Observations older than this many whole days survive only in their day's sums."""
STALE_MS = 2 * DAY_MS
DAYS_SHOWN = 30
_HOUR_MS = DAY_MS // 24

Seen = tuple[str, Observation]
"""A vantage's name, and an observation made from there."""
DaySums = tuple[int, str, "Sums"]
"""A day since the epoch, a vantage, and what was seen from it."""


@dataclass(frozen=True, slots=True)
class Sums:
    """Totals for one endpoint from one vantage. Uptime is up_weight / (up_weight + down_weight)."""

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
    """Returns the nearest-rank percentile, which is always a value that was measured."""
    return ascending[math.ceil(len(ascending) * rank / 100) - 1] if ascending else None


@dataclass(frozen=True, slots=True)
class Period:
    up: int
    down: int
    unknown: int
    uptime: float | None
    """Up against down, with probes weighted by time. Null if none learned anything."""
    observed: float
    """The share of the period that those probes stand for."""
    median_ms: int | None
    p95_ms: int | None


def last_days(seen: Iterable[Seen], days: int, now: int) -> Period:
    """Returns the figures of exactly `days` times 24 hours before `now`."""
    groups: dict[tuple[int, str], list[Observation]] = defaultdict(list)
    for vantage, observation in seen:
        if now - days * DAY_MS < observation.at <= now:
            groups[observation.at // DAY_MS, vantage].append(observation)
    daily = _by_day((day, vantage, sum_up(group)) for (day, vantage), group in groups.items())
    pooled = sum_up(observation for group in groups.values() for observation in group)
    observed = sum(sums.observed_seconds for sums in daily.values())
    return _period(replace(pooled, observed_seconds=observed), days * DAY_MS)


def first_day_shown(now: int) -> int:
    return now // DAY_MS - DAYS_SHOWN + 1


def each_day(sums: Iterable[DaySums], now: int) -> dict[int, Period]:
    """Every day shown, the oldest first. Latency is that of the day's best-covered vantage."""
    daily, unseen = _by_day(sums), _period(sum_up([]), DAY_MS)
    return {
        day: _period(daily[day], min(DAY_MS, now - day * DAY_MS)) if day in daily else unseen
        for day in range(first_day_shown(now), now // DAY_MS + 1)
    }


def all_days(sums: Iterable[DaySums], now: int) -> Period:
    """Returns the figures of all days shown. It has no latency, as percentiles can't be added."""
    first, today = first_day_shown(now), now // DAY_MS
    daily = [pooled for day, pooled in _by_day(sums).items() if first <= day <= today]
    # In whole hours, or the figure would move with every request and no ETag would match.
    return _period(_added(daily), now - now % _HOUR_MS - first * DAY_MS)


def usual_gap(times: Iterable[int]) -> int | None:
    """The median of the seconds between one vantage's probes."""
    gap = percentile(sorted(later - earlier for earlier, later in pairwise(sorted(times))), 50)
    return None if gap is None else round(gap / 1000)


def _by_day(sums: Iterable[DaySums]) -> dict[int, Sums]:
    daily: dict[int, Sums] = {}
    for day, _, one in sums:
        if other := daily.get(day):
            best = max(other, one, key=lambda each: each.observed_seconds)
            of_best = {n: getattr(best, n) for n in ("observed_seconds", "median_ms", "p95_ms")}
            one = replace(_added([other, one]), **of_best)
        daily[day] = one
    return daily


def _added(sums: Sequence[Sums]) -> Sums:
    names = "up", "down", "unknown", "observed_seconds", "up_weight", "down_weight"
    totals = {name: sum(getattr(each, name) for each in sums) for name in names}
    return Sums(median_ms=None, p95_ms=None, **totals)


def _period(sums: Sums, length_ms: int) -> Period:
    known = sums.up_weight + sums.down_weight
    uptime = sums.up_weight / known if known else None
    observed = min(1.0, sums.observed_seconds * 1000 / max(length_ms, 1))
    return Period(sums.up, sums.down, sums.unknown, uptime, observed, sums.median_ms, sums.p95_ms)
