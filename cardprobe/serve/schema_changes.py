"""Which arguments a change of schema touched, and how."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from cardprobe.clients.kinds import pointer_to
from cardprobe.core.jsontext import Json
from cardprobe.core.text import printable
from cardprobe.monitor.events import Difference
from cardprobe.protocol.tool_digest import with_sorted_sets

_SCHEMAS = ("inputSchema", "outputSchema")
_DEFINITIONS = ("$defs", "definitions")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", *_DEFINITIONS)
_COMBINED = ("allOf", "anyOf", "oneOf")
# The keywords that hold a schema or a list of them, with what each adds to an argument's name.
_INNER = {
    **dict.fromkeys(("items", "prefixItems", "additionalItems", "contains"), "[]"),
    **dict.fromkeys(("additionalProperties", "unevaluatedProperties"), ".*"),
    **dict.fromkeys((*_COMBINED, "not", "if", "then", "else"), ""),
}
_LONGEST_VALUE = 120
_MOST_USES = 5
_MOST_HOPS = 12
_LONGEST_NAME = 300

_Path = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class SchemaChange:
    arguments: list[str]
    """Such as `guests[].age`. Several may share one definition. Empty for the schema's root."""
    pointer: str
    """Where it lies in the schema."""
    said: str
    texts: tuple[str, str] | None = None
    """A description before and after, to be compared by word."""


@dataclass(frozen=True, slots=True)
class _Place:
    path: _Path = ()
    definition: str = ""
    """The pointer of the definition that it lies in, if any."""
    name: str = ""
    """From that definition, or else from the root. Each property begins with a dot."""

    def inside(self, keyword: str, key: str | int | None = None) -> "_Place":
        path = (*self.path, keyword) if key is None else (*self.path, keyword, key)
        if keyword in _DEFINITIONS:
            return _Place(path, pointer_to(*path))
        step = "" if keyword == "dependentSchemas" else _INNER.get(keyword, f".{key}")
        return _Place(path, self.definition, _cut(self.name + step))


_Found = Iterator[tuple[_Place, str, tuple[str, str] | None]]


def schema_changes(difference: Difference, limit: int | None = None) -> list[SchemaChange]:
    """Returns the first changes, or nothing unless the field is a schema."""
    field = difference["field"]
    stored = difference["before"], difference["after"]
    sides: list[Any] = [{} if side is None else side for side in stored]
    if field not in _SCHEMAS or not all(isinstance(side, dict) for side in sides):
        return []
    before, after = (with_sorted_sets({field: side})[field] for side in sides)
    uses = _uses(before) | _uses(after)
    changes = (_change(uses, *found) for found in _compare(before, after, _Place()))
    # A schema that is new, or gone, is news only for its arguments.
    return list(islice((c for c in changes if c.arguments or (before and after)), limit))


def _change(
    uses: dict[str, list[str]], place: _Place, said: str, texts: tuple[str, str] | None
) -> SchemaChange:
    starts = uses.get(place.definition) or [place.definition[1:].replace("/", ".")]
    names = [name for start in starts if (name := _cut(start + place.name).removeprefix("."))]
    return SchemaChange(names, _cut(pointer_to(*place.path)), said, texts)


def _cut(name: str) -> str:
    """Keeps the end, which tells neighbours apart. The server chooses the length."""
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def _compare(before: Any, after: Any, place: _Place) -> _Found:
    if not (isinstance(before, dict) and isinstance(after, dict)):
        if _text(before) != _text(after):
            yield place, f"was {_brief(before)}, and is now {_brief(after)}", None
        return
    yield from _of_required(before, after, place)
    for keyword in sorted(before.keys() | after.keys(), key=lambda k: (k != "properties", k)):
        old, new = before.get(keyword), after.get(keyword)
        if keyword in _BY_NAME and all(isinstance(side, dict | None) for side in (old, new)):
            yield from _of_members(before, after, keyword, place)
        elif keyword in _INNER and isinstance(old, dict) and isinstance(new, dict):
            yield from _compare(old, new, place.inside(keyword))
        elif keyword in _INNER and _are_lists(old, new) and len(old or ()) == len(new or ()):
            for index, pair in enumerate(zip(old or (), new or (), strict=True)):
                yield from _compare(pair[0], pair[1], place.inside(keyword, index))
        elif keyword in _COMBINED and _are_lists(old, new):
            yield from _of_alternatives(before[keyword], after[keyword], keyword, place)
        elif keyword != "required" or not _are_lists(old or [], new or []):
            yield from _of_keyword(before, after, keyword, place)


def _of_members(before: Json, after: Json, keyword: str, place: _Place) -> _Found:
    old, new = before.get(keyword) or {}, after.get(keyword) or {}
    what = "its definition was " * (keyword in _DEFINITIONS)
    for name in sorted(old.keys() | new.keys()):
        inner = place.inside(keyword, name)
        if name not in new:
            yield inner, f"{what}removed", None
        elif name in old:
            yield from _compare(old[name], new[name], inner)
        else:
            kind = new[name].get("type") if isinstance(new[name], dict) else None
            notes = [] if kind is None else [_type(kind)]
            if keyword == "properties":
                notes.append("required" if name in _required(after) else "optional")
            yield inner, f"{what}added" + f" ({', '.join(notes)})" * bool(notes), None


def _of_alternatives(old: list[Any], new: list[Any], keyword: str, place: _Place) -> _Found:
    for verb, members, others in ("lost", old, new), ("gained", new, old):
        unchanged = set(map(_text, others))
        for index, member in enumerate(members):
            if _text(member) not in unchanged:
                yield place.inside(keyword, index), f"{keyword} {verb} {_brief(member)}", None


def _of_required(before: Json, after: Json, place: _Place) -> _Found:
    old, new = (p if isinstance(p := s.get("properties"), dict) else {} for s in (before, after))
    required = _required(after)
    for name in sorted((_required(before) ^ required) - (old.keys() ^ new.keys())):
        said = "now required" if name in required else "no longer required"
        yield place.inside("properties", name), said, None


def _of_keyword(before: Json, after: Json, keyword: str, place: _Place) -> _Found:
    old, new = before.get(keyword), after.get(keyword)
    show = _type if keyword == "type" else _brief
    if keyword not in before:
        yield place, f"{keyword} added: {show(new)}", None
    elif keyword not in after:
        yield place, f"{keyword} removed: it was {show(old)}", None
    elif _text(old) == _text(new):
        return
    elif keyword == "description" and isinstance(old, str) and isinstance(new, str):
        yield place, "description changed", (old, new)
    elif keyword == "enum" and _are_lists(old, new):
        was, now = (set(map(_text, side or ())) for side in (old, new))
        for verb, values in ("no longer allows", was - now), ("now allows", now - was):
            if values:
                yield place, f"enum {verb} {printable(', '.join(sorted(values)), 300)}", None
    else:
        yield place, f"{keyword} was {show(old)}, and is now {show(new)}", None


def _uses(schema: Json) -> dict[str, list[str]]:
    """Returns the names of the first arguments that lead to each definition, by its pointer."""
    references = defaultdict(list)
    for place, reference in _references(schema, _Place()):
        references[place.definition].append((place.name, reference))
    uses: dict[str, list[str]] = {"": [""]}
    waiting = deque([("", "", frozenset({""}))])
    while waiting:
        definition, start, on_the_way = waiting.popleft()
        for name, target in references[definition]:
            if target not in on_the_way and len(uses.setdefault(target, [])) < _MOST_USES:
                uses[target].append(_cut(start + name))
                if len(on_the_way) < _MOST_HOPS:
                    waiting.append((target, uses[target][-1], on_the_way | {target}))
    return uses


def _references(schema: Any, place: _Place) -> Iterator[tuple[_Place, str]]:
    for keyword, value in schema.items() if isinstance(schema, dict) else ():
        if keyword == "$ref" and isinstance(value, str) and value.startswith("#/"):
            yield place, value[1:]
        elif keyword in _BY_NAME and isinstance(value, dict):
            for name, inner in value.items():
                yield from _references(inner, place.inside(keyword, name))
        elif keyword in _INNER and isinstance(value, list):
            for index, inner in enumerate(value):
                yield from _references(inner, place.inside(keyword, index))
        elif keyword in _INNER:
            yield from _references(value, place.inside(keyword))


def _required(schema: Json) -> set[str]:
    listed = schema.get("required")
    return {name for name in listed if isinstance(name, str)} if isinstance(listed, list) else set()


def _are_lists(*values: Any) -> bool:
    return all(isinstance(value, list) for value in values)


def _type(value: Any) -> str:
    names = value if isinstance(value, list) else [value]
    return " or ".join(names) if names and all(isinstance(n, str) for n in names) else _brief(value)


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _brief(value: Any) -> str:
    text = _text(value)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
