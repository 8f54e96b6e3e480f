"""Turns a route into the bytes of an HTTP/1.1 response, with no I/O.

Bodies are produced lazily, so a huge or endless one costs only what the client reads.
"""

import base64
import itertools
import json
import re
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from http.client import responses
from typing import NamedTuple

from cardprobe.jsontext import Json
from cardprobe.testbed.seen import Seen

ENDLESS_SECONDS = 60

_BLOCK_BYTES = 65_536
_PLACEHOLDER = re.compile(r"\$(ID|HOST|N)")
_GZIP_WBITS = 31


class Ending(Enum):
    """What becomes of the connection after the last write."""

    KEEP_ALIVE = auto()
    CLOSE = auto()
    HOLD = auto()
    RESET = auto()


class Write(NamedTuple):
    data: bytes
    wait: float = 0.0
    """Seconds to let pass first."""


@dataclass(frozen=True, slots=True)
class Answer:
    writes: Iterator[Write]
    ending: Ending


class _Chunk(NamedTuple):
    unit: bytes
    times: int = 1


def answer_from(route: Json, request: Seen, number: int = 1) -> Answer:
    fill = _filler(request, number)
    chunks = [_chunk(scripted, fill) for scripted in route.get("chunks", [])]
    if route.get("raw"):
        head, body, ending = b"", _body(route, chunks), _ending(route, reusable=False)
    elif route.get("status", 200) is None:
        head, body, ending = b"", iter(()), _ending(route, reusable=False)
    else:
        head, body, ending = _response(route, request, chunks, fill)
    return Answer(itertools.chain([Write(head, route.get("delay", 0))], body), ending)


def _response(
    route: Json, request: Seen, chunks: list[_Chunk], fill: Callable[[str], str]
) -> tuple[bytes, Iterator[Write], Ending]:
    status = route.get("status", 200)
    headers = [
        (name, fill(str(value)))
        for name, values in route.get("headers", {}).items()
        for value in (values if isinstance(values, list) else [values])
    ]
    given = {name.lower(): value.lower() for name, value in headers}
    self_framed = "content-length" in given or "transfer-encoding" in given
    # Only hanging up ends a body that is shorter than its header claims.
    closing = self_framed or "close" in (
        given.get("connection"),
        request.headers.get("connection", "").lower(),
    )
    ending = _ending(route, reusable=not closing)
    finished = ending in (Ending.KEEP_ALIVE, Ending.CLOSE)
    bodiless = status in (204, 304)

    body = _body(route, chunks)
    if "encoding" in route and "content-encoding" not in given:
        headers.append(("Content-Encoding", route["encoding"]))
    if ending is Ending.CLOSE and "connection" not in given:
        headers.append(("Connection", "close"))
    if not (self_framed or bodiless):
        if finished and not route.get("endless") and "encoding" not in route:
            headers.append(("Content-Length", str(sum(len(c.unit) * c.times for c in chunks))))
        else:
            headers.append(("Transfer-Encoding", "chunked"))
            body = _chunked(body, finished)
    if bodiless or request.method == "HEAD":
        body = iter(())

    lines = [f"HTTP/1.1 {status} {responses.get(status, '')}"]
    lines += [f"{name}: {value}" for name, value in headers]
    return "\r\n".join([*lines, "", ""]).encode(), body, ending


def _ending(route: Json, *, reusable: bool) -> Ending:
    if route.get("reset"):
        return Ending.RESET
    if route.get("hold"):
        return Ending.HOLD
    return Ending.KEEP_ALIVE if reusable else Ending.CLOSE


def _filler(request: Seen, number: int) -> Callable[[str], str]:
    values = {"ID": json.dumps(request.field("id")), "HOST": request.host, "N": str(number)}
    return lambda text: _PLACEHOLDER.sub(lambda match: values[match[1]], text)


def _chunk(scripted: str | Json, fill: Callable[[str], str]) -> _Chunk:
    if isinstance(scripted, str):
        return _Chunk(fill(scripted).encode())
    if "base64" in scripted:
        return _Chunk(base64.b64decode(scripted["base64"]))
    return _Chunk(fill(scripted["repeat"]).encode(), scripted["times"])


def _body(route: Json, chunks: list[_Chunk]) -> Iterator[Write]:
    drip = route.get("drip", 0)
    played: Iterable[_Chunk] = chunks
    if route.get("endless") and chunks:
        played = itertools.chain(chunks, _again_and_again(chunks[-1], in_bulk=not drip))
    writes = (
        Write(block, drip if chunk_index and not block_index else 0)
        for chunk_index, chunk in enumerate(played)
        for block_index, block in enumerate(_blocks(chunk))
    )
    if "encoding" not in route:
        return writes
    if route["encoding"] != "gzip":
        raise ValueError(f"the testbed cannot encode as {route['encoding']!r}")
    return _gzipped(writes)


def _again_and_again(chunk: _Chunk, *, in_bulk: bool) -> Iterator[_Chunk]:
    if in_bulk:
        chunk = _Chunk(chunk.unit, max(chunk.times, _units_per_block(chunk)))
    deadline = time.monotonic() + ENDLESS_SECONDS
    while time.monotonic() < deadline:
        yield chunk


def _units_per_block(chunk: _Chunk) -> int:
    return max(1, _BLOCK_BYTES // max(1, len(chunk.unit)))


def _blocks(chunk: _Chunk) -> Iterator[bytes]:
    step = _units_per_block(chunk)
    for done in range(0, chunk.times, step):
        yield chunk.unit * min(step, chunk.times - done)


def _gzipped(writes: Iterator[Write]) -> Iterator[Write]:
    packer = zlib.compressobj(wbits=_GZIP_WBITS)
    for data, wait in writes:
        # Flushed, so that the client can decode each write as it arrives.
        yield Write(packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH), wait)
    yield Write(packer.flush())


def _chunked(writes: Iterator[Write], finished: bool) -> Iterator[Write]:
    for data, wait in writes:
        # An empty chunk would mark the end of the body.
        yield Write(b"%x\r\n%b\r\n" % (len(data), data) if data else b"", wait)
    if finished:
        yield Write(b"0\r\n\r\n")
