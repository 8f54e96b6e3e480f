"""Compares one served record with its entry in the log. No I/O."""

import hashlib
import json
import re
import uuid
from contextlib import suppress
from typing import Any, NamedTuple, get_args

from cardprobe.audit.entries import Opening, PartOpening
from cardprobe.core.jsontext import Json
from cardprobe.core.masking import MASK
from cardprobe.engine.storage import log_format
from cardprobe.engine.storage.log_format import ELSEWHERE, FORMAT, Part, decode, is_field, part_of

# These hold no stranger's text, so no release has a reason to publish them differently.
_FIXED = {"/kind", "/at", "/id", "/seq", "/endpoint", "/vantage"}
_FIXED_OF_STATE = _FIXED | {"/from", "/to", "/since", "/reason", "/proven", "/target_state"}
_FIXED_OF_CORRECTION = {"/made_at", "/state", "/observation"}


class Leaf(NamedTuple):
    type: str
    endpoint: str
    commitment: str | None


def read_leaf(text: str) -> Leaf | None:
    """None unless it is of the format that this release knows."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        fields = json.loads(text)
        is_known = fields["format"] == FORMAT and fields["type"] in get_args(log_format.LeafType)
        if is_known and re.fullmatch("[0-9a-f]{16}", fields["endpoint"]):
            return Leaf(fields["type"], fields["endpoint"], fields.get("commitment"))
    return None


def opens(leaf: Leaf, opening: Opening) -> bool:
    parts = {name: Part(part["digest"], part["masked"]) for name, part in opening["parts"].items()}
    names_it = opening["seq" if leaf.type == "event" else "correction"] is not None
    return names_it and log_format.commitment(parts) == leaf.commitment


def edited_fields(leaf: Leaf, opening: Opening, fields: Json) -> list[str]:
    """The fields that are not as logged, and that no later release can account for.

    A release may add a field, or mask a text differently. The opening must declare either.
    """
    if leaf.type == "correction":
        fixed, endpoint = _FIXED_OF_CORRECTION, fields["/observation"]["id"].partition("-")[0]
    else:
        fixed, endpoint = _fixed_of(fields.get("/kind")), fields.get("/endpoint")
    edited = set() if endpoint == leaf.endpoint else {"/endpoint"}
    for name in {*fields, *filter(is_field, opening["parts"])}:
        part, declared = opening["parts"].get(name), name in opening["revised"]
        if part is None or name not in fields:
            accepted = part is None and declared and name not in _FIXED
        elif declared and name not in fixed:
            accepted = part["masked"] or MASK in json.dumps(fields[name])
        else:
            accepted = _matches(part, fields[name])
        if not accepted:
            edited.add(name)
    return sorted(edited)


def _fixed_of(kind: Any) -> set[str]:
    return _FIXED_OF_STATE if kind == "state_changed" else _FIXED


def exchanges_owed(opening: Opening) -> list[PartOpening]:
    """Those that must be served, in their order. Only one with another URL may be withheld."""
    excused = {name for name in opening["withheld"] if name.endswith(ELSEWHERE)}
    parts = opening["parts"]
    return [parts[name] for name in sorted(parts.keys() - excused) if not is_field(name)]


def exchanges_match(owed: list[PartOpening], served: list[Json]) -> bool:
    values = map(log_format.exchange_value, served)
    return len(owed) == len(served) and all(map(_matches, owed, values))


def _matches(part: PartOpening, value: Any) -> bool:
    return bool(part["salt"] and part_of(value, decode(part["salt"])).digest == part["digest"])


def unlike_fields(opening: Opening, line: Json, item: Json) -> list[str]:
    """The fields that the API's item has otherwise than the feed's line."""
    excused = set(opening["untyped"]) - _fixed_of(line.get("kind"))
    names = differing(log_format.fields_of(line), log_format.fields_of(item))
    return [name for name in names if name not in excused]


def differing(one: Json, other: Json) -> list[str]:
    """The names whose values differ as JSON, where 1 is not true."""
    if fingerprint(one) == fingerprint(other):
        return []
    shared = one.keys() & other.keys()
    same = {name for name in shared if fingerprint(one[name]) == fingerprint(other[name])}
    return sorted({*one, *other} - same)


def fingerprint(value: Any) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()


def in_atom(event: Json) -> tuple[str, str, str]:
    """The id, time and kind that the Atom feed gives this event."""
    name = f"{event.get('id')} {event.get('vantage')}"
    return uuid.uuid5(uuid.NAMESPACE_URL, name).urn, str(event.get("at")), str(event.get("kind"))
