"""Places in a JSON document."""

from collections.abc import Iterator
from typing import Any

from cardprobe.cards.lint.kinds import WHOLE_CARD
from cardprobe.jsontext import Json

JsonPath = tuple[str | int, ...]


def spell(path: JsonPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".") or WHOLE_CARD


def objects_in(value: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Json]]:
    if isinstance(value, dict):
        yield path, value
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(child, dict | list):
                yield from objects_in(child, (*path, step))
