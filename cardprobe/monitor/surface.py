"""An endpoint's tools, and how they differ from the tools seen before.

A list that was cut off proves nothing about the tools that it lacks. So it removes no tool, and a
tool that comes into view after it does not count as added.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from cardprobe.core.digest import representable
from cardprobe.core.jsontext import Json
from cardprobe.monitor.events import Difference, ToolDetails
from cardprobe.protocol.record import LiveReading
from cardprobe.protocol.tool_digest import tool_digest
from cardprobe.protocol.tools import MAX_BYTES, Note, ToolList

_MAX_NAME = 200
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


def surface_of(line: LiveReading) -> Surface | None:
    """Returns the tools that a probe saw, or None. Declaring no tools gives an empty list."""
    if line["tools_note"] == Note.NOT_DECLARED:
        return Surface([], True, ToolList([]).digest)
    if line["tools"] is None:
        return None
    return Surface(representable(line["tools"]), line["tools_note"] is None, line["tools_digest"])


def compare(known: Surface, seen: Surface) -> tuple[Surface, ToolDetails | None]:
    """Returns what is known now, and the details of the change if there is one.

    The tools are compared, not the lists' digests, which an earlier release made differently.
    """
    before, after = by_name(known.tools), by_name(seen.tools)
    added, removed, changed = changed_names(known, seen)
    merged = [tool for alike in (before | after).values() for tool in alike]
    replaces = seen.whole or len(json.dumps(merged)) > _MAX_KEPT_BYTES
    now_known = seen if replaces else Surface(merged, known.whole, None)
    if not (added or removed or changed):
        return now_known, None
    differences = [
        difference
        for name in (*changed, *added, *removed)
        for difference in _differences(name, before.get(name, []), after.get(name, []))
    ]
    diff = list(_within_limit(differences))
    longest = max(map(len, (added, removed, changed)))
    return now_known, {
        "added": [name[:_MAX_NAME] for name in added[:_MAX_NAMES]],
        "removed": [name[:_MAX_NAME] for name in removed[:_MAX_NAMES]],
        "changed": [name[:_MAX_NAME] for name in changed[:_MAX_NAMES]],
        "diff": diff,
        "abridged": len(diff) < len(differences) or longest > _MAX_NAMES,
        "from": known.digest,
        "to": seen.digest,
    }


def changed_names(known: Surface, seen: Surface) -> tuple[list[str], list[str], list[str]]:
    """Returns the names of the tools that were added, removed and changed."""
    before, after = by_name(known.tools), by_name(seen.tools)
    added = sorted(after.keys() - before.keys()) if known.whole else []
    removed = sorted(before.keys() - after.keys()) if seen.whole else []
    both = sorted(after.keys() & before.keys())
    if not (seen.whole and known.digest):  # the cap may fall between two tools of one name
        both = [name for name in both if len(before[name]) == len(after[name]) == 1]
    changed = [name for name in both if _digests(before[name]) != _digests(after[name])]
    return added, removed, changed


def by_name(tools: list[Json]) -> dict[str, list[Json]]:
    """Groups the tools, since a server may give two of them one name, or none."""
    named = defaultdict(list)
    for tool in tools:
        name = tool.get("name")
        named[name if isinstance(name, str) else json.dumps(name, sort_keys=True)].append(tool)
    return dict(named)


def _digests(tools: list[Json]) -> list[str]:
    return sorted(map(tool_digest, tools))


def _differences(name: str, before: list[Json], after: list[Json]) -> Iterator[Difference]:
    old, new = _fields(before), _fields(after)
    for field in sorted((old.keys() | new.keys()) - {"name"}):
        was, now = old.get(field), new.get(field)
        same_value = tool_digest({field: was}) == tool_digest({field: now})
        if (field in old) != (field in new) or not same_value:
            yield Difference(tool=name[:_MAX_NAME], field=field[:_MAX_NAME], before=was, after=now)


def _fields(alike: list[Json]) -> Json:
    if len(alike) > 1:
        return {"definitions": sorted(alike, key=tool_digest)}
    return alike[0] if alike else {}


def _within_limit(differences: list[Difference]) -> Iterator[Difference]:
    """Yields those that fit. Events are kept for good, and each probe could bring a megabyte."""
    room = _MAX_DIFF_BYTES
    for difference in differences:
        if (size := len(json.dumps(difference))) <= room:
            room -= size
            yield difference
