"""JSON from strangers.

How deep Python can parse depends on its version and on the caller's stack. An explicit limit
makes the same text give the same answer everywhere.
"""

import json
import re
from typing import Any

Json = dict[str, Any]

MAX_DEPTH = 800

# An unclosed string runs to the end, so that no text is scanned twice.
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)


class TooDeep(ValueError):
    pass


def parse_json(text: str, max_depth: int = MAX_DEPTH) -> Any:
    """As `json.loads`, but every refusal is a ValueError."""
    if is_deeper_than(text, max_depth):
        raise TooDeep(f"nested more than {max_depth} levels deep")
    return json.loads(text)


def is_deeper_than(text: str, limit: int) -> bool:
    if text.count("[") + text.count("{") <= limit:
        return False
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        char = text[token.start()]
        depth += (char in "[{") - (char in "]}")
        if depth > limit:
            return True
    return False


def dig(value: Any, *keys: str) -> Any:
    """The value at a path of object keys, or None where the path breaks off."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
