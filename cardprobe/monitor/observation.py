"""What is kept of every probe."""

import hashlib
from dataclasses import dataclass

from cardprobe.analysis.live import Live, live_result
from cardprobe.jsontext import Json
from cardprobe.protocol.states import REASONS, Reason

_UP = {Live.DOOR: True, Live.UNPROVEN_GATE: True, Live.NO_DOOR: False, Live.UNKNOWN: None}


@dataclass(frozen=True, slots=True)
class Observation:
    at: int
    """Milliseconds since the epoch."""
    reason: Reason
    up: bool | None
    """Whether it was a door. None if nothing was learned."""
    alive: bool
    """A door, and not an unproven gate."""
    latency_ms: int | None
    """Of a door alone: how fast a 404 comes says nothing of a server."""
    requests: int
    covers: int
    """The seconds of the past that it stands for: back to the last probe, an interval at most."""
    weight: int
    """In uptime. A server that is down may be probed at another pace than one that is up."""


def observe(line: Json, at: int, requests: int, covers: int, weight: int) -> Observation:
    result = live_result(line)
    up = _UP[result]
    latency = (line["target"] or line)["latency_ms"] if up else None
    reason = REASONS[line["reason"]]
    return Observation(at, reason, up, result == Live.DOOR, latency, requests, covers, weight)


def public_id(url: str) -> str:
    """The same in every ledger, so a badge's address outlives a move."""
    return hashlib.sha256(url.encode()).hexdigest()[:16]
