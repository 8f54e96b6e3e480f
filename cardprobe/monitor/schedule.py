"""When an endpoint is probed next: by its tier, spread out, and within its daily budget."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from cardprobe.core.errors import InputError
from cardprobe.core.text import epoch_of
from cardprobe.core.urls import host_of
from cardprobe.protocol.record import ExchangeLine

DAY = 86_400
TIERS = (5, 15, 30)
"""Minutes."""
DEFAULT_TIER = 30
BUDGET = 600
"""An endpoint gets fewer requests than this in any 24 hours."""
SECOND_LOOK_SECONDS = 60
TICK = 1.0
"""Seconds between two looks for the endpoints that are due."""
USUAL_CONVERSATION_SECONDS = 0.5
"""Assumed for a host that has not been measured."""

# The rest is for second looks, robots.txt and the daily full conversation.
_PLANNED = 580
# What a probe can send past its allowance: robots.txt with redirects, and closing its sessions.
_RESERVE = 10
_MOST_OF_ONE_HOST = 8
_FEWEST_AT_A_TIME = 20
_CATCHING_UP = 2

Spent = Sequence[tuple[float, int]]
"""The time and the requests of each probe of the last 24 hours, oldest first."""


def parse_tier(typed: str | int | None) -> int | None:
    if typed is not None and str(typed) not in map(str, TIERS):
        raise InputError(f"the tier is 5, 15 or 30 minutes, not {typed!r}")
    return None if typed is None else int(typed)


def interval_for(tier: int, requests: int) -> int:
    """Seconds, in whole minutes, between probes that cost this many requests."""
    return 60 * max(tier, math.ceil(requests * DAY / _PLANNED / 60))


def next_slot(public_id: str, interval: int, now: float) -> float:
    """Returns the time of the next probe. Each endpoint has its own offset, to spread the load."""
    offset = int(public_id[:8], 16) / 16**8 * interval
    earliest = now + interval / 2
    return earliest + (offset - earliest) % interval


def turn_seconds(conversation: float, host_delay: float) -> float:
    """For how long a probe keeps the next one from its host."""
    return max(conversation + host_delay, TICK / _MOST_OF_ONE_HOST)


def turn_of(exchanges: Iterable[ExchangeLine], host: str, began: float, host_delay: float) -> float:
    """The `turn_seconds` of a probe. One that leaves the host and comes back pauses again."""
    sent = (e for e in exchanges if epoch_of(e["at"]) > began - 1)  # the rest were remembered
    visits = [list(visit) for to, visit in groupby(sent, lambda e: host_of(e["url"])) if to == host]
    conversation = sum(e["elapsed_ms"] for visit in visits for e in visit) / 1000
    return turn_seconds(conversation, host_delay * len(visits))


def real_intervals(turns: Mapping[int, float]) -> dict[int, int]:
    """Maps each planned interval on one host to the mean seconds between probes that it gets.

    `turns` gives the sum of the `turn_seconds` of the endpoints with each interval. If they don't
    fit, a queue forms. It is served in order, so all wait alike, and the wait grows until they fit.
    """

    def with_wait(interval: int, wait: int) -> int:
        # `next_slot` makes up for a wait that is short beside the interval.
        return interval + max(0, min(wait, 2 * wait - interval // 2))

    def fits(wait: int) -> bool:
        return sum(seconds / with_wait(each, wait) for each, seconds in turns.items()) <= 1

    wait = bisect_left(range(math.ceil(sum(turns.values()))), True, key=fits)
    return {interval: with_wait(interval, wait) for interval in turns}


def allowance(spent: Spent) -> int:
    return BUDGET - 1 - _RESERVE - sum(requests for _, requests in spent)


def affordable_at(spent: Spent, now: float) -> float:
    """When a probe like the last one, or a usual first one, fits in the budget."""
    if (left := allowance(spent)) > BUDGET / 2:
        return now
    (oldest, _), (latest, cost) = spent[0], spent[-1]
    lacking = max(cost, 5) - left
    if lacking <= 0:
        # Probes that come too fast, as from cron, are thinned so that the rest lasts the day.
        return max(now, latest + (oldest + DAY - latest) * cost / left)
    for at, requests in spent:
        if lacking <= 0:
            break
        lacking, now = lacking - requests, at + DAY + 1
    return now


class ProbeQueue:
    """The probes under way, and the choice of which overdue endpoints to start next."""

    def __init__(self) -> None:
        self._under_way: dict[int, str] = {}

    def begin(self, endpoint: int, host: str) -> None:
        self._under_way[endpoint] = host

    def end(self, endpoint: int) -> None:
        del self._under_way[endpoint]

    def next_up(self, due: Iterable[tuple[int, str]], usual: float) -> list[tuple[int, str]]:
        """Returns ids and hosts: up to twice the usual number, with few on any one host."""
        most = max(_FEWEST_AT_A_TIME, math.ceil(usual * _CATCHING_UP))
        chosen: list[tuple[int, str]] = []
        queued = Counter(self._under_way.values())
        for endpoint, host in due:
            if len(chosen) == most:
                break
            if endpoint not in self._under_way and queued[host] < _MOST_OF_ONE_HOST:
                queued[host] += 1
                chosen.append((endpoint, host))
        return chosen
