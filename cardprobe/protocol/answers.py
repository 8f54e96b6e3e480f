"""Finds the JSON-RPC answer in a body, whole or as it arrives."""

from collections.abc import Iterable, Iterator
from typing import Any

from cardprobe.jsontext import Json, dig
from cardprobe.protocol.events import Event, EventStream
from cardprobe.protocol.lenient import read_json

# An unfinished event is parsed anew as it grows. This bounds what a dripping server can cost.
_REPARSE_BUDGET = 4 * 1024 * 1024


def answer_among(whole: Any, events: Iterable[Event], request_id: int | None) -> Json | None:
    """The response to this request or, failing that, any: from a body as JSON, or as events."""
    responses = [*_responses(whole), *_responses_in(events)]
    return next((r for r in responses if is_ours(r, request_id)), next(iter(responses), None))


def is_ours(response: Json, request_id: int | None) -> bool:
    """Servers don't echo the id of an error reliably, and some write 1 as "1" or as 1.0."""
    return error_of(response) is not None or response.get("id") in (request_id, str(request_id))


def error_of(answer: Json | None) -> Any:
    """None unless the answer is an error. Some servers send both keys, with one of them null."""
    if answer is None or answer.get("result") is not None:
        return None
    return answer.get("error")


def names_endpoint(events: Iterable[Event]) -> bool:
    return any(event.name == "endpoint" and event.data.strip() for event in events)


def loose_json(body: bytes) -> Any:
    """None if it is not JSON."""
    return read_json(body.decode("utf-8-sig", "replace"))


class StreamWatcher:
    """Fed a body as it comes, it says when there is no need to wait for more."""

    def __init__(self, request_id: int | None) -> None:
        self._request_id = request_id
        self._stream = EventStream()
        self._pending = 0
        self._budget = _REPARSE_BUDGET

    def __call__(self, chunk: bytes) -> bool:
        events = self._stream.feed(chunk)
        self._pending = len(chunk) + (0 if events else self._pending)
        if self._budget > 0 and self._may_be_whole(chunk):
            self._budget -= self._pending
            events.extend(filter(None, [self._stream.unfinished()]))
        responses = _responses_in(events)
        return names_endpoint(events) or any(is_ours(r, self._request_id) for r in responses)

    def _may_be_whole(self, chunk: bytes) -> bool:
        ends_json = chunk.rstrip(b" \t").endswith((b"}", b"]"))
        return ends_json or b"\n" in chunk or b"\r" in chunk or self._stream.name == "endpoint"


def _responses_in(events: Iterable[Event]) -> Iterator[Json]:
    for event in events:
        if "jsonrpc" in event.data:  # a flood of other events is not worth parsing
            yield from _responses(read_json(event.data))


def _responses(value: Any) -> Iterator[Json]:
    """Revision 2025-03-26 lets a server send its messages in a batch."""
    for message in value if isinstance(value, list) else [value]:
        if dig(message, "jsonrpc") == "2.0" and ("result" in message or "error" in message):
            yield message
