"""A server's JSON, read leniently into values that can always be written as strict JSON."""

import json
import math
import re
from contextlib import suppress
from typing import Any

from cardprobe.jsontext import MAX_DEPTH, is_deeper_than

# Pairs and escaped backslashes are matched only so that they are stepped over.
_ESCAPE = re.compile(
    r"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<lone>ud[89a-f][0-9a-f]{2}))",
    re.IGNORECASE,
)


def read_json(text: str) -> Any:
    """None if it is not JSON. NaN and infinities become text, and half an emoji U+FFFD."""
    if is_deeper_than(text, MAX_DEPTH):
        return None
    if "\\ud" in text or "\\uD" in text:
        text = _ESCAPE.sub(lambda escape: "\ufffd" if escape["lone"] else escape[0], text)
    with suppress(ValueError):
        return _DECODER.decode(text)
    return None


def _finite(literal: str) -> float | str:
    return number if math.isfinite(number := float(literal)) else literal


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=str)
