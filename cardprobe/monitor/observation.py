"""What the ledger keeps of a probe: an observation of each, and the reading of the latest."""

import hashlib
from dataclasses import dataclass

from cardprobe.core.digest import representable
from cardprobe.core.http import body_of
from cardprobe.core.jsontext import Json
from cardprobe.core.reply_record import MAX_HEADER_LENGTH, WITHHELD
from cardprobe.protocol.exchange import Exchange
from cardprobe.protocol.oauth import is_worth_remembering
from cardprobe.protocol.record import EndpointLine, ExchangeLine, LiveReading
from cardprobe.protocol.requests import SESSION_HEADER
from cardprobe.protocol.result import Live, live_result
from cardprobe.protocol.states import REASONS, Reason

_MAX_BODY_BYTES = 2048
_MAX_HEADERS = 40
_MAX_EXCHANGES = 16
_REMEMBERED_SECONDS = 7 * 86_400
_NEVER_KEPT = ("set-cookie", SESSION_HEADER.lower())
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
    """Filled only for a door, since the speed of a 404 says nothing about a server."""
    requests: int
    covers: int
    """The seconds of the past that it stands for: back to the last probe, an interval at most."""
    weight: int
    """Its weight in uptime. A server that is down may be probed at another pace."""


def observe(line: LiveReading, at: int, requests: int, covers: int, weight: int) -> Observation:
    result = live_result(line)
    up = _UP[result]
    latency = (line["target"] or line)["latency_ms"] if up else None
    reason = REASONS[line["reason"]]
    return Observation(at, reason, up, result == Live.DOOR, latency, requests, covers, weight)


def public_id(url: str) -> str:
    """Returns an endpoint's id. It is the same in every ledger, so a badge outlives a move."""
    return hashlib.sha256(url.encode()).hexdigest()[:16]


def kept_of(line: EndpointLine) -> Json:
    """Returns the part of a reading that is stored: no tools, short bodies, no cookies."""
    exchanges = [_exchange(exchange) for exchange in line["exchanges"][:_MAX_EXCHANGES]]
    target = line["target"] and line["target"] | {"tools": None}
    kept: Json = representable(line | {"tools": None, "target": target, "exchanges": exchanges})
    return kept


def remembered_in(kept: Json) -> tuple[Exchange, ...]:
    """Returns the GETs for OAuth metadata in a kept reading that the next probe need not repeat."""
    exchanges = [Exchange.from_line(line) for line in kept["exchanges"]]
    latest = max((exchange.reply.at for exchange in exchanges), default=0)
    return tuple(
        get
        for get in filter(is_worth_remembering, exchanges)
        if latest - get.reply.at < _REMEMBERED_SECONDS
        and len(get.reply.headers.get("location", "")) < MAX_HEADER_LENGTH  # else it was cut
    )


def _exchange(exchange: ExchangeLine) -> Json:
    body = body_of(exchange)
    return {name: value for name, value in exchange.items() if name != "body_base64"} | {
        "sent_headers": _headers(exchange["sent_headers"]),
        "headers": _headers(exchange["headers"]),
        "body": body[:_MAX_BODY_BYTES].decode(errors="replace"),
        "truncated": exchange["truncated"] or len(body) > _MAX_BODY_BYTES,
    }


def _headers(headers: dict[str, str]) -> dict[str, str]:
    return {
        name[:MAX_HEADER_LENGTH]: WITHHELD
        if name.lower() in _NEVER_KEPT
        else value[:MAX_HEADER_LENGTH]
        for name, value in list(headers.items())[:_MAX_HEADERS]
    }
