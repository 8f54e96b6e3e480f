"""JSON as people save it, with an account of what a strict parser would refuse.

What is forgiven is overwritten with spaces, never removed, so every position stays true.
"""

import codecs
import json
import re
import sys
from typing import Any

from cardprobe.cards.model import JsonFault
from cardprobe.jsontext import is_deeper_than
from cardprobe.rule.card import MAX_CARD_BYTES, MAX_CARD_DEPTH

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32-LE"),
    (codecs.BOM_UTF32_BE, "UTF-32-BE"),
    (codecs.BOM_UTF16_LE, "UTF-16-LE"),
    (codecs.BOM_UTF16_BE, "UTF-16-BE"),
    (codecs.BOM_UTF8, "UTF-8"),
)

# An unclosed string or comment runs to the end, so that no text is scanned twice.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(
    rf"{_STRING}|(?P<fault>//[^\r\n]*+|/\*.*?\*/)|/\*.*",
    re.DOTALL,
)
_TRAILING_COMMA = re.compile(
    rf"{_STRING}|[\[{{]\s*+,|(?P<fault>,)(?=\s*+[\]}}])",
    re.DOTALL,
)
_CONSTANT = re.compile(rf"{_STRING}|(?P<fault>NaN|-?Infinity)", re.DOTALL)
_NOT_A_LINE_END = re.compile(r"[^\n]")

# Comments go first, since one may stand between a comma and its bracket.
_FORGIVEN = (
    (_COMMENT, "comment", "a comment, which JSON does not allow"),
    (_TRAILING_COMMA, "trailing_comma", "a trailing comma, which JSON does not allow"),
)


class _Refused(Exception):
    def __init__(self, fault: JsonFault) -> None:
        self.fault = fault


def parse_forgivingly(body: bytes) -> tuple[Any, tuple[JsonFault, ...]]:
    """The document, or None, and the first fault of each kind. A fatal fault comes last."""
    forgiven: list[JsonFault] = []
    try:
        text = _decode(body, forgiven)
        try:
            document = _parse(text)
        except _Refused:
            document = _parse(_blank_forgiven(text, forgiven))
    except _Refused as refusal:
        return None, (*forgiven, refusal.fault)
    return document, tuple(forgiven)


def _decode(body: bytes, forgiven: list[JsonFault]) -> str:
    if len(body) > MAX_CARD_BYTES:
        raise _Refused(JsonFault("limit", "larger than 4 MiB"))
    mark, encoding = next((row for row in _MARKS if body.startswith(row[0])), (b"", "UTF-8"))
    if mark:
        message = f"a {encoding} byte order mark, where JSON must be UTF-8 without one"
        forgiven.append(JsonFault("bom", message, 1, 1))
    body = body.removeprefix(mark)
    try:
        return body.decode(encoding)
    except UnicodeDecodeError as error:
        before = body[: error.start].decode(encoding, "replace")
        if before.lstrip().startswith("<"):
            return before  # an HTML page in any encoding is best named as one
        raise _Refused(_fault("encoding", f"not {encoding}", before, len(before))) from None


def _parse(text: str) -> Any:
    def refuse_constant(constant: str) -> None:
        at = next(match.start() for match in _CONSTANT.finditer(text) if match["fault"])
        raise _Refused(_fault("syntax", f"{constant} is not a JSON value", text, at))

    content = text.lstrip()
    if not content:
        raise _Refused(JsonFault("empty", "empty"))
    if content.startswith("<"):
        raise _Refused(_fault("html", "HTML, not JSON", text, len(text) - len(content)))
    if is_deeper_than(text, MAX_CARD_DEPTH):
        raise _Refused(JsonFault("limit", f"nested more than {MAX_CARD_DEPTH} levels deep"))
    try:
        return json.loads(text, parse_constant=refuse_constant, parse_float=_finite)
    except json.JSONDecodeError as error:
        message = error.msg.removesuffix(" at").removesuffix(" starting")
        raise _Refused(_fault("syntax", message, text, error.pos)) from None
    except ValueError:
        raise _Refused(JsonFault("limit", "a number with thousands of digits")) from None


def _finite(number: str) -> float:
    """1e999 is valid JSON, but the infinity that it rounds to can't be written back as JSON."""
    return max(-sys.float_info.max, min(float(number), sys.float_info.max))


def _blank_forgiven(text: str, forgiven: list[JsonFault]) -> str:
    if text.lstrip().startswith("<"):
        return text  # the // of a link in a page is no comment
    firsts = []
    for pattern, cause, message in _FORGIVEN:
        text, first = _blank(pattern, text)
        if first is not None:
            firsts.append((first, cause, message))
    forgiven.extend(_fault(cause, message, text, at) for at, cause, message in sorted(firsts))
    return text


def _blank(pattern: re.Pattern[str], text: str) -> tuple[str, int | None]:
    """The text with each fault overwritten, and where the first one was."""
    first = None

    def overwrite(match: re.Match[str]) -> str:
        nonlocal first
        found = match[0]
        if not match.lastgroup:
            return found
        if first is None:
            first = match.start()
        return _NOT_A_LINE_END.sub(" ", found) if "\n" in found else " " * len(found)

    return pattern.sub(overwrite, text), first


def _fault(cause: str, message: str, text: str, at: int) -> JsonFault:
    return JsonFault(cause, message, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at))
