"""An endpoint's tool surface, and how it differs from the one before.

A list that is not whole shows nothing of what it lacks. So it removes no tool, and what comes into
view after it was not added.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from cardprobe.digest import canonical_digest, representable
from cardprobe.jsontext import Json
from cardprobe.protocol.tools import MAX_BYTES, Note, ToolList

_MAX_NAME_LENGTH = 200
_MAX_NAMES = 500
_MAX_DIFF_BYTES = 64 * 1024
_MAX_KEPT_BYTES = 4 * MAX_BYTES


@dataclass(frozen=True)
class Surface:
    tools: list[Json]
    whole: bool
    """No tool was out of view when the last whole list was read."""
    digest: str | None
    """None if the latest list was not whole."""


def surface_of(line: Json) -> Surface | None:
    """None where the probe saw no list. A server that declares no tools has an empty one."""
    if line["tools_note"] == Note.NOT_DECLARED:
        return Surface([], True, ToolList([]).digest)
    if line["tools"] is None:
        return None
    return Surface(representable(line["tools"]), line["tools_note"] is None, line["tools_digest"])


def compare(known: Surface, seen: Surface) -> tuple[Surface, Json | None]:
    """What is known now, and the details of the change if there is one."""
    before, after = _by_name(known.tools), _by_name(seen.tools)
    added = sorted(after.keys() - before.keys()) if known.whole else []
    removed = sorted(before.keys() - after.keys()) if seen.whole else []
    both = sorted(after.keys() & before.keys())
    if not (seen.whole and known.digest):  # the cap may fall between two tools of one name
        both = [name for name in both if len(before[name]) == len(after[name]) == 1]
    changed = [name for name in both if _digests(before[name]) != _digests(after[name])]
    now_known = seen if seen.whole else _merged(before | after, known, seen)
    if not (added or removed or changed):
        return now_known, None
    names = {"added": added, "removed": removed, "changed": changed}
    differences = [
        difference
        for name in (*changed, *added, *removed)
        for difference in _differences(name, before.get(name, []), after.get(name, []))
    ]
    diff = list(_within_limit(differences))
    return now_known, {
        **{key: [_short(name) for name in listed[:_MAX_NAMES]] for key, listed in names.items()},
        "diff": diff,
        "abridged": len(diff) < len(differences) or max(map(len, names.values())) > _MAX_NAMES,
        "from": known.digest,
        "to": seen.digest,
    }


def _by_name(tools: list[Json]) -> dict[str, list[Json]]:
    """Nothing stops a server from giving two tools one name, or none."""
    named = defaultdict(list)
    for tool in tools:
        name = tool.get("name")
        named[name if isinstance(name, str) else json.dumps(name, sort_keys=True)].append(tool)
    return dict(named)


def _digests(tools: list[Json]) -> list[str]:
    return sorted(map(canonical_digest, tools))


def _merged(named: dict[str, list[Json]], known: Surface, seen: Surface) -> Surface:
    tools = [tool for alike in named.values() for tool in alike]
    return Surface(tools, known.whole, None) if len(json.dumps(tools)) <= _MAX_KEPT_BYTES else seen


def _differences(name: str, before: list[Json], after: list[Json]) -> Iterator[Json]:
    old, new = _fields(before), _fields(after)
    for field in sorted((old.keys() | new.keys()) - {"name"}):
        values = {"before": old.get(field), "after": new.get(field)}
        if (field in old) != (field in new) or len(set(map(canonical_digest, values.values()))) > 1:
            yield {"tool": _short(name), "field": _short(field), **values}


def _fields(alike: list[Json]) -> Json:
    if len(alike) > 1:
        return {"definitions": sorted(alike, key=canonical_digest)}
    return alike[0] if alike else {}


def _within_limit(differences: list[Json]) -> Iterator[Json]:
    """A server could send a new megabyte at every probe, and events are kept for good."""
    room = _MAX_DIFF_BYTES
    for difference in differences:
        if (size := len(json.dumps(difference))) <= room:
            room -= size
            yield difference


def _short(name: str) -> str:
    return name[:_MAX_NAME_LENGTH]
