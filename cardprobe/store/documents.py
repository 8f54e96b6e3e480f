"""A small file of settings, in JSON or TOML, as people save it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from cardprobe.cards.forgiving import parse_forgivingly
from cardprobe.rule.card import MAX_CARD_BYTES
from cardprobe.store.textfile import read_text, refusal

_BEGINS_AS_JSON = re.compile(r"\s*(?:\{|//|/\*)")
_KEY_OR_BRACE = re.compile(
    r'(?P<string>"(?:[^"\\]++|\\.)*+")\s*+(?P<colon>:)?|//[^\r\n]*+|/\*.*?\*/|[{}]', re.DOTALL
)


def read_document(path: Path, *, once_each: bool = True) -> Any:
    """An error gives the place and never the text, which may be a secret."""
    text = ""
    for chunk in read_text(path):
        if len(text := text + chunk) > MAX_CARD_BYTES:
            raise refusal(path, f"it is larger than {MAX_CARD_BYTES // 2**20} MiB")
    if path.suffix.lower() == ".json" or _BEGINS_AS_JSON.match(text):
        document, faults = parse_forgivingly(text.encode(errors="replace"))
        if document is None:
            line = f" (line {faults[-1].line})" if faults and faults[-1].line else ""
            raise refusal(path, f"it is not JSON{line}")
        if once_each and (key := _repeated_key(text)):
            raise refusal(path, f"the key {key} is given twice")
        return document
    try:
        return tomllib.loads(re.sub(r"\r\n?", "\n", text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r" \(at (line \d+)", str(error))
        raise refusal(path, f"it is not JSON or TOML{f' ({place[1]})' if place else ''}") from None


def _repeated_key(text: str) -> str | None:
    """JSON would keep the last in silence, and so drop a rule."""
    open_objects: list[set[str]] = []
    for token in _KEY_OR_BRACE.finditer(text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token["colon"]:
            if token["string"] in open_objects[-1]:
                return token["string"]
            open_objects[-1].add(token["string"])
    return None
