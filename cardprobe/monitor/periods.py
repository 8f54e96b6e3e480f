"""An endpoint's figures over a period, from any number of vantages.

Probes are pooled. Time is not: two vantages that watched the same hour have observed one hour.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from cardprobe.monitor.figures import DAY_MS, Sums, percentile, sum_up
from cardprobe.monitor.observation import Observation

STALE_MS = 2 * DAY_MS
DAYS_SHOWN = 30

Seen = tuple[str, Observation]
"""With the name of its vantage."""
DaySums = tuple[int, str, Sums]
"""A day since the epoch, a vantage, and what was seen from it."""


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
    """Of exactly so many times 24 hours, so it needs the observations themselves."""
    groups: dict[tuple[int, str], list[Observation]] = defaultdict(list)
    for vantage, observation in seen:
        if now - days * DAY_MS < observation.at <= now:
            groups[observation.at // DAY_MS, vantage].append(observation)
    daily = _by_day((day, vantage, sum_up(group)) for (day, vantage), group in groups.items())
    pooled = sum_up(observation for group in groups.values() for observation in group)
    return _period(replace(pooled, observed_seconds=_observed(daily.values())), days * DAY_MS)


def first_day_shown(now: int) -> int:
    return now // DAY_MS - DAYS_SHOWN + 1


def each_day(sums: Iterable[DaySums], now: int) -> dict[int, Period]:
    """Every day shown, the oldest first. Latency is that of the day's best-covered vantage."""
    daily = _by_day(sums)
    return {
        day: _period(daily[day], min(DAY_MS, now - day * DAY_MS)) if day in daily else _UNSEEN
        for day in range(first_day_shown(now), now // DAY_MS + 1)
    }


def all_days(sums: Iterable[DaySums], now: int) -> Period:
    """With no latency: a percentile can't be made from each day's."""
    first, today = first_day_shown(now), now // DAY_MS
    daily = [pooled for day, pooled in _by_day(sums).items() if first <= day <= today]
    return _period(_added(daily), now - first * DAY_MS)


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


def _observed(sums: Iterable[Sums]) -> int:
    return sum(each.observed_seconds for each in sums)


def _period(sums: Sums, length_ms: int) -> Period:
    known = sums.up_weight + sums.down_weight
    uptime = sums.up_weight / known if known else None
    observed = min(1.0, sums.observed_seconds * 1000 / max(length_ms, 1))
    return Period(sums.up, sums.down, sums.unknown, uptime, observed, sums.median_ms, sums.p95_ms)


_UNSEEN = _period(sum_up([]), DAY_MS)
