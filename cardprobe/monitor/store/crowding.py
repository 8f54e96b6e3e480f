"""The hosts that have more watched endpoints than can be probed in time, one after another."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from cardprobe.engine.storage.erasure import OPTED_OUT, optout_params
from cardprobe.monitor.schedule import USUAL_CONVERSATION_SECONDS, real_intervals, turn_seconds

_NOTICEABLE_SECONDS = 30
_PROBED = f"tier IS NOT NULL AND id NOT IN ({OPTED_OUT})"


@dataclass(frozen=True, slots=True)
class Crowding:
    host: str
    endpoints: int
    """How many are watched on the host."""
    intervals: dict[int, int]
    """The real seconds between probes, for each planned `interval` of those endpoints."""
    measured: bool
    """False until `watch` has probed the host. The length of a conversation is then assumed."""


def crowding_of(
    db: sqlite3.Connection, host: str, host_delay: float, file_optouts: Iterable[str] = ()
) -> Crowding | None:
    """Returns None if the host keeps its schedule. It only reads, and only that host's rows.

    `host_delay` counts only until the host is measured, since a measured turn includes it.
    """
    groups = db.execute(
        "SELECT interval, count(*), count(turn_ms), total(turn_ms) / 1000 FROM endpoints"
        f" WHERE host = :host AND {_PROBED} GROUP BY interval",
        {"host": host} | optout_params(file_optouts),
    ).fetchall()
    endpoints, measured, seconds = (sum(group[column] for group in groups) for column in (1, 2, 3))
    usual = seconds / measured if measured else turn_seconds(USUAL_CONVERSATION_SECONDS, host_delay)
    real = real_intervals({each: sum_ + (n - known) * usual for each, n, known, sum_ in groups})
    if all(real[planned] - planned < _NOTICEABLE_SECONDS for planned in real):
        return None
    return Crowding(host, endpoints, real, bool(measured))


def weight_of(db: sqlite3.Connection, endpoint: int, gap: int, interval: int) -> int:
    """A probe's weight in uptime: the seconds since the last, up to the host's real interval.

    A server that is down is often planned at another interval, which a queue evens out.
    """
    if gap - interval >= _NOTICEABLE_SECONDS:
        (host,) = db.execute("SELECT host FROM endpoints WHERE id = ?", (endpoint,)).fetchone()
        if crowding := crowding_of(db, host, host_delay=0):
            interval = max(interval, *crowding.intervals.values())
    return max(1, min(gap, interval))


def crowded_hosts(db: sqlite3.Connection, host_delay: float) -> list[Crowding]:
    """Returns every crowded host, the slowest first."""
    candidates = db.execute(
        "SELECT host FROM endpoints WHERE tier IS NOT NULL GROUP BY host"
        " HAVING count(*) * coalesce(max(turn_ms) / 1000.0, ?) > min(interval)",
        (turn_seconds(USUAL_CONVERSATION_SECONDS, host_delay),),
    ).fetchall()
    crowded = filter(None, (crowding_of(db, host, host_delay) for (host,) in candidates))
    return sorted(crowded, key=lambda each: -max(each.intervals.values()))
