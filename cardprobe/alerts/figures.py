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
_ABRIDGED = "abridged"  # among the figures: when an abridged event was last told

# Words end at ASCII's letters, since Chinese and Japanese put no space around a figure.
_END = "(?![a-z])"
_NAME = (
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun|[ap]m"
    r"|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    rf"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?){_END}"
    r"|(?:星期|周)[一二三四五六日天]|[月火水木金土日]曜日"
)
_ID = r"(?=[a-f-]{0,20}\d)[0-9a-f]{7,64}(?:-[0-9a-f]{4,64}){0,8}(?![a-z0-9])"
_UNIT = (
    rf"(?:st|nd|rd|th|ms|[zkbsmhd]|\s(?:sec|second|min|minute|hour|day|week)s?){_END}"
    r"|[年月日时時分秒]"
)
_NUMBER = rf"\d++(?:[.,:/T+-]\d++)*+(?:{_UNIT})?"
_PART = f"(?:{_ID}|{_NUMBER}|{_NAME})"
_GAP = ",?[ \u00a0\u202f]"
_FIGURE = re.compile(rf"(?<![a-z\d])({_PART}(?:(?:{_GAP})?{_PART})*)", re.IGNORECASE)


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
    noise = bool(changed) and changed <= restless and not is_news
    if details["abridged"]:  # the part that was left out may hold news
        noise = noise and _ABRIDGED in kept and at - kept[_ABRIDGED][-1] < _DAY
        if not noise:
            changed.add(_ABRIDGED)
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
