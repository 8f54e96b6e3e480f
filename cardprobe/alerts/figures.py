"""Tells a counter or a date that keeps changing from a change that matters.

A *figure* is a number, a date or an id in a text. One change of it is news. It is noise once that
same figure is seen to keep changing.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from cardprobe.core.jsontext import Json

Changes = Mapping[str, list[float]]
"""The times of each figure's last two changes."""

_DAY = 86_400
_SOON_SECONDS = 2 * _DAY
_REMEMBERED_SECONDS = 70 * _DAY  # two changes of a month's name
_MOST_FIGURES = 2000

_NAME = (
    r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Mon|Tue|Wed|Thu|Fri|Sat|Sun|[AP]M|[ap]m"
    r"|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_ID = r"(?=[a-f-]{0,20}\d)[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b"
_NUMBER = r"\d++(?:[.,:/T+-]\d++)*+(?:Z|st|nd|rd|th)?"
_PART = f"(?:{_ID}|{_NUMBER}|{_NAME})"
_FIGURE = re.compile(rf"(?<![^\W_])({_PART}(?:,? {_PART})*)")


def is_noise(kind: str, details: Json, at: float, known: Changes) -> tuple[bool, Changes]:
    """Returns whether only restless figures changed, and what to remember for the next event."""
    if kind == "tools_changed":
        pairs = [((d["tool"], d["field"]), d["before"], d["after"]) for d in details["diff"]]
        is_news = bool(details["added"] or details["removed"])
    elif kind == "instructions_changed":
        pairs, is_news = [((kind, ""), details["before"], details["after"])], False
    else:
        return False, known
    changed = {figure for pair in pairs for figure in _changed(*pair)}
    kept = {f: recent for f, ts in known.items() if (recent := _remembered(ts, at))}
    restless = {f for f, times in kept.items() if len(times) > 1 or at - times[-1] < _SOON_SECONDS}
    noise = bool(changed) and changed <= restless and not (is_news or details["abridged"])
    for figure in filter(None, changed):
        kept[figure] = [*kept.pop(figure, [])[-1:], at]
    return noise, dict(list(kept.items())[-_MOST_FIGURES:])


def _remembered(times: list[float], now: float) -> list[float]:
    return [time for time in times if now - time < _REMEMBERED_SECONDS]


def _changed(path: tuple[Any, ...], before: Any, after: Any) -> Iterator[str | None]:
    """Yields the name of each figure that differs, and None for any other difference."""
    if isinstance(before, str) and isinstance(after, str):
        old, new = _FIGURE.split(before), _FIGURE.split(after)
        if old[::2] != new[::2]:
            yield None
        for place in range(1, len(old) if len(old) == len(new) else 0, 2):
            if old[place] != new[place]:
                name = ascii((path, place, len(old))).encode()
                yield hashlib.blake2b(name, digest_size=8).hexdigest()
    elif isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys():
        for key in before:
            yield from _changed((*path, key), before[key], after[key])
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _changed((*path, index), *pair)
    elif before != after or type(before) is not type(after):
        yield None
