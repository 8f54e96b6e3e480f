"""Stored events, exchanges and corrections as they are published, with their secrets masked."""

import json
import re
from typing import Any

from cardprobe.core.jsontext import Json, dig
from cardprobe.core.masking import mask_headers, mask_json, mask_text, mask_url
from cardprobe.core.reply_record import MAX_HEADER_LENGTH, WITHHELD
from cardprobe.core.text import timestamp

EVENT_COLUMNS = "seq, kind, url, public_id, events.at, vantages.name, details"
FROM_EVENTS = (
    "FROM events JOIN endpoints ON endpoints.id = endpoint"
    " JOIN vantages ON vantages.id = events.vantage"
)
CORRECTION_COLUMNS = "public_id, o.at, name, o.reason, o.up, o.latency_ms, made_at, c.state, note"
FROM_CORRECTIONS = (
    "FROM corrections c JOIN observations o USING (endpoint, at, vantage)"
    " JOIN endpoints ON endpoints.id = endpoint JOIN vantages ON vantages.id = o.vantage"
)

_LAST_WORD = re.compile(r"""[^\s"'<>{}\[\]/,]*\Z""")
_LONGEST_WORD = 128


def event(row: Any) -> Json:
    """Reads a row of EVENT_COLUMNS."""
    seq, kind, url, endpoint, at, vantage, details = row
    own = {
        "kind": kind,
        "url": mask_url(url),
        "at": timestamp(at / 1000),
        "id": event_id(endpoint, at, kind),
        "seq": seq,
        "endpoint": endpoint,
        "vantage": vantage,
    }
    # Imported details must not pass for the fields that this ledger sets.
    return own | dict(mask_json(json.loads(details))) | own


def correction(row: Any) -> Json:
    """Reads a row of CORRECTION_COLUMNS. The API adds what follows from the observation."""
    endpoint, at, vantage, reason, up, latency_ms, made_at, state, note = row
    return {
        "made_at": timestamp(made_at / 1000),
        "state": state,
        "note": mask_text(note),
        "observation": {
            "id": observation_id(endpoint, at, vantage),
            "at": timestamp(at / 1000),
            "vantage": vantage,
            "reason": reason,
            "up": None if up is None else bool(up),
            "latency_ms": latency_ms,
        },
    }


def event_id(endpoint: str, at: int, kind: str) -> str:
    return f"{endpoint}-{at}-{kind}"


def observation_id(endpoint: str, at: int, vantage: str) -> str:
    return f"{endpoint}-{at}-{vantage}"


def exchange(stored: Json) -> Json:
    address = dig(stored, "trace", "address")  # the endpoint's own
    keep = [address] if isinstance(address, str) else []
    body = _without_last_word(stored["body"]) if stored["truncated"] else stored["body"]
    return stored | {
        "url": mask_url(stored["url"]),
        "sent_headers": _headers(stored["sent_headers"], keep),
        "sent": mask_json(stored["sent"]),
        "detail": mask_text(stored["detail"], keep),
        "headers": _headers(stored["headers"], keep),
        "body": mask_text(body, keep),
    }


def _headers(stored: dict[str, str], keep: list[str]) -> dict[str, str]:
    whole = {
        name: value if len(value) < MAX_HEADER_LENGTH else _without_last_word(value)
        for name, value in stored.items()
    }
    return mask_headers(whole, keep) | {n: v for n, v in stored.items() if v == WITHHELD}


def _without_last_word(cut: str) -> str:
    """The ledger's cut may have left half of a secret, which no longer looks like one."""
    return cut[:-_LONGEST_WORD] + _LAST_WORD.sub("", cut[-_LONGEST_WORD:])
