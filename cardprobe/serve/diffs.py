"""A change in one field of a tool, as lines to read."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_CONTEXT = 2
_MAX_LINES = 200
# Matching is worse than quadratic, and the server chooses the text.
_MAX_COMPARISONS = 10_000


@dataclass(frozen=True, slots=True)
class Line:
    kind: str
    """`removed`, `added`, `same`, `gap` or `cut`."""
    parts: list[tuple[str, bool]]
    """Text, and whether it is to stand out."""


def diff_lines(before: Any, after: Any, whole: bool = False) -> list[Line]:
    """Unless it is to be `whole`, a long diff ends in a line of the kind `cut`."""
    both_text = isinstance(before, str) and isinstance(after, str)
    lines = _by_word(before, after) if both_text else list(_by_line(before, after))
    if len(lines) > _MAX_LINES and not whole:
        lines[_MAX_LINES:] = [Line("cut", [])]
    return lines


def visible(text: str) -> str:
    """Spells out invisible characters, since instructions can be hidden in them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _by_word(before: str, after: str) -> list[Line]:
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    runs = list(_runs(old, new))
    return [
        Line("removed", [(visible("".join(was)), not same) for same, was, _ in runs if was]),
        Line("added", [(visible("".join(now)), not same) for same, _, now in runs if now]),
    ]


def _by_line(before: Any, after: Any) -> Iterator[Line]:
    for same, was, now in _runs(_lines(before), _lines(after)):
        if not same:
            yield from _marked("removed", was) + _marked("added", now)
        elif len(was) > 2 * _CONTEXT + 1:
            yield from _marked("same", was[:_CONTEXT]) + _marked("gap", ["…"])
            yield from _marked("same", was[-_CONTEXT:])
        else:
            yield from _marked("same", was)


def _marked(kind: str, lines: list[str]) -> list[Line]:
    return [Line(kind, [(visible(line), False)]) for line in lines]


def _lines(value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str):
        return value.split("\n")
    return json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False).split("\n")


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    yield True, old[:head], new[:head]
    if len(was) * len(now) > _MAX_COMPARISONS:
        yield False, was, now
    else:
        for tag, a, b, c, d in SequenceMatcher(None, was, now).get_opcodes():
            yield tag == "equal", was[a:b], now[c:d]
    yield True, old[len(old) - tail :], new[len(new) - tail :]


def _alike(old: list[str], new: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
