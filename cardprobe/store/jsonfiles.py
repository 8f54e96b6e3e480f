"""JSON and JSON lines files, written whole or not at all. Writing gives the SHA-256."""

import json
from collections.abc import Iterable
from pathlib import Path

from cardprobe.jsontext import Json
from cardprobe.store.atomic import write_whole


def json_bytes(document: Json) -> bytes:
    return json.dumps(document, indent=2).encode() + b"\n"


def write_json(path: Path, document: Json) -> str:
    return write_whole(path, [json_bytes(document)])


def write_lines(path: Path, lines: Iterable[str]) -> str:
    return write_whole(path, (line.encode() + b"\n" for line in lines))
