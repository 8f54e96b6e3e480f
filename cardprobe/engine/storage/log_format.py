"""The log's leaves, and how one commits to a record. docs/audit.md promises this format for good.

A leaf holds no content, only a commitment to the *parts* of a record as they were published. Each
part has its own salt, so one that a later release masks can be withheld while the rest is checked.
"""

import base64
import hashlib
import hmac
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import rfc8785

from cardprobe.core.digest import representable
from cardprobe.core.jsontext import Json
from cardprobe.core.masking import MASK

FORMAT = 1
ELSEWHERE = " elsewhere"
"""Ends the name of an exchange with any URL but the endpoint's, which may opt out by itself."""

_OF_EXCHANGE = (
    *("step", "method", "url", "at", "sent_headers", "sent", "status", "failure", "detail"),
    *("elapsed_ms", "headers", "body", "truncated", "trace"),
)
_OF_OBSERVATION = ("id", "at", "vantage", "reason", "up", "latency_ms")

LeafType = Literal["event", "correction", "erasure"]


class Part(NamedTuple):
    digest: str
    masked: bool
    """It held a mask when it was logged."""


def leaf(kind: LeafType, endpoint: str, parts: Mapping[str, Part] | None = None) -> str:
    """An erasure has no parts. It covers every earlier leaf of its endpoint."""
    more = {} if parts is None else {"commitment": commitment(parts)}
    return rfc8785.dumps({"format": FORMAT, "type": kind, "endpoint": endpoint, **more}).decode()


def commitment(parts: Mapping[str, Part]) -> str:
    return encode(hashlib.sha256(rfc8785.dumps(parts)).digest())


def part_of(value: Any, salt: bytes) -> Part:
    text = rfc8785.dumps(representable(value))
    return Part(encode(hmac.digest(salt, text, "sha256")), MASK.encode() in text)


def salt_for(name: str, secret: bytes) -> bytes:
    return hmac.digest(secret, name.encode(), "sha256")[:16]


def fields_of(event: Mapping[str, Any]) -> Json:
    return {f"/{name}": value for name, value in event.items()}


def is_field(part: str) -> bool:
    """Every other part is an exchange."""
    return part.startswith("/")


def exchange_name(position: int, stored: Json, endpoint_url: str) -> str:
    """The names sort as the exchanges are served."""
    return f"exchange {position:06}{'' if stored['url'] == endpoint_url else ELSEWHERE}"


def exchange_value(exchange: Json) -> Json:
    return {name: exchange.get(name) for name in _OF_EXCHANGE}


def correction_fields(correction: Json) -> Json:
    seen = {name: correction["observation"][name] for name in _OF_OBSERVATION}
    own = {name: correction[name] for name in ("made_at", "state", "note")}
    return fields_of(own | {"observation": seen})


def correction_name(correction: Json) -> str:
    return f"{correction['observation']['id']} {correction['made_at']}"


def encode(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def decode(text: str) -> bytes:
    return base64.b64decode(text, validate=True)
