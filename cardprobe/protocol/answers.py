"""Finds the JSON-RPC answer in a body, whole or as it arrives."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from cardprobe.jsontext import Json, dig, parse_json
from cardprobe.protocol.events import Event, EventStream, all_events

# An unfinished event is parsed anew as it grows. This bounds what a dripping server can cost.
_REPARSE_BUDGET = 16 * 1024 * 1024


def find_answer(body: bytes, request_id: int | None) -> Json | None:
    """The response to this request or, failing that, any response."""
    whole = loose_json(body)
    values = [whole] if whole is not None else map(_event_json, all_events(body))
    responses = [value for value in values if _is_response(value)]
    return next((r for r in responses if is_ours(r, request_id)), next(iter(responses), None))


def is_ours(response: Json, request_id: int | None) -> bool:
    """Servers don't echo the id of an error reliably."""
    return "result" not in response or str(response.get("id")) == str(request_id)


def error_of(answer: Json | None) -> Any:
    """None unless the answer is an error. Some servers send both keys, with one of them null."""
    if answer is None or answer.get("result") is not None:
        return None
    return answer.get("error")


def has_endpoint_event(body: bytes) -> bool:
    return _names_endpoint(all_events(body))


def loose_json(body: bytes) -> Any:
    """None if it is not JSON."""
    with suppress(ValueError):
        return parse_json(body.decode("utf-8-sig", "replace"))
    return None


class StreamWatcher:
    """Fed a body as it comes, it says when there is no need to wait for more."""

    def __init__(self, request_id: int | None) -> None:
        self._request_id = request_id
        self._stream = EventStream()
        self._received = 0
        self._budget = _REPARSE_BUDGET

    def __call__(self, chunk: bytes) -> bool:
        events = self._stream.feed(chunk)
        self._received += len(chunk)
        if self._budget > 0 and chunk.rstrip(b" \t").endswith((b"}", b"\n", b"\r")):
            self._budget -= self._received
            events.extend(filter(None, [self._stream.unfinished()]))
        responses = filter(_is_response, map(_event_json, events))
        return _names_endpoint(events) or any(is_ours(r, self._request_id) for r in responses)


def _names_endpoint(events: Iterable[Event]) -> bool:
    return any(event.name == "endpoint" and event.data.strip() for event in events)


def _event_json(event: Event) -> Any:
    with suppress(ValueError):
        return parse_json(event.data)
    return None


def _is_response(value: Any) -> bool:
    return dig(value, "jsonrpc") == "2.0" and ("result" in value or "error" in value)
