"""Conversations that read a directory's routes. Each reply is bounded, and its shape is checked."""

import json
from collections import deque
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import urlencode

import jsonschema_rs
from defusedxml import ElementTree

from cardprobe.core.conversation import Conversation
from cardprobe.core.digest import representable
from cardprobe.core.http import HttpRequest
from cardprobe.core.jsontext import Json

PAGE = 500
MAX_REPLY_BYTES = 32 * 1024 * 1024
_PATIENCE = 3
_ATOM = "{http://www.w3.org/2005/Atom}"


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _nullable(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}


_TEXT, _NUMBER = {"type": "string"}, {"type": "integer", "minimum": 0}
_ID = _TEXT | {"pattern": "^[0-9a-f]{16}$", "maxLength": 16}
_SALT = _TEXT | {"pattern": "^[A-Za-z0-9+/]{22}==$", "maxLength": 24}
_PART = _object(digest=_TEXT, masked={"type": "boolean"}, salt=_nullable(_SALT))
_OPENING = _object(
    seq=_nullable(_NUMBER),
    correction=_nullable(_TEXT | {"maxLength": 500}),
    parts={"type": "object", "additionalProperties": _PART},
    revised=_list(_TEXT),
    withheld=_list(_TEXT),
    untyped=_list(_TEXT),
)
_SEEN = _object(id=_TEXT, at={}, vantage={}, reason={}, up={}, latency_ms={})
_EVENT = _object(seq=_NUMBER)
_SHAPES = {
    "head": _object(key=_TEXT, checkpoint=_TEXT),
    "entries": _object(
        items=_list(_object(index=_NUMBER, leaf=_TEXT, opening=_nullable(_OPENING)))
    ),
    "events": _object(items=_list(_EVENT)),
    "lines": _list(_EVENT),
    "exchanges": _list(_object()),
    "corrections": _object(
        items=_list(_object(made_at=_TEXT, state={}, note={}, observation=_SEEN))
    ),
    "ids": _object(items=_list(_ID)),
    "listings": _object(total=_NUMBER, items=_list(_object(id=_ID))),
    "endpoint": _object(url=_TEXT, status=_TEXT),
}


class CouldNotTell(Exception):
    """The audit can't go on, and that is no proof of anything."""


class Refused(CouldNotTell):
    """The directory answered, but not with what was asked for."""


class NotFound(Refused):
    """A 404 or a 410."""


class _TooLong(CouldNotTell):
    pass


class Directory:
    def __init__(self, url: str) -> None:
        self.url = url

    def get(self, path: str, **query: int | str) -> Conversation[bytes]:
        url = self.url + path + (f"?{urlencode(query)}" if query else "")
        result = yield HttpRequest(
            url,
            headers={"Cache-Control": "no-cache"},
            max_bytes=MAX_REPLY_BYTES,
            patience=_PATIENCE,
            from_setting=True,
            for_document=True,
        )
        if result.failure:
            raise CouldNotTell(f"{url} failed: {result.failure} ({result.detail})")
        if result.status in (404, 410):
            raise NotFound(f"{url} answered {result.status}")
        if target := result.redirects_to:
            raise CouldNotTell(f"{url} redirects to {target[:200]}; give the directory's own URL")
        if result.status != 200:
            passing = result.status in (408, 429) or (result.status or 0) >= 500
            raise (CouldNotTell if passing else Refused)(f"{url} answered {result.status}")
        if result.truncated:
            raise _TooLong(f"{url} gave more than {MAX_REPLY_BYTES >> 20} MiB")
        return result.body

    def json(self, shape: str, path: str, **query: int | str) -> Conversation[Any]:
        body = yield from self.get(path, **query)
        with suppress(ValueError, RecursionError):
            parsed = (
                list(map(json.loads, body.splitlines())) if shape == "lines" else json.loads(body)
            )
            if _validator(shape).is_valid(value := representable(parsed)):
                return value
        raise Refused(f"{self.url}{path} did not answer as a directory does")

    def page(self, shape: str, path: str, limit: int, **query: int) -> Conversation[list[Any]]:
        """Up to `limit` items, and fewer if they are too large for one reply."""
        while True:
            try:
                value = yield from self.json(shape, path, limit=limit, **query)
                return list(value if shape == "lines" else value["items"])[:limit]
            except _TooLong:
                if limit == 1:
                    raise
                limit = max(1, limit // 8)

    def atom(self) -> Conversation[list[tuple[str, str, str]]]:
        """Each entry's id, time and kind."""
        body = yield from self.get("/feed.atom")
        with suppress(ValueError, LookupError, ElementTree.ParseError):
            if (feed := ElementTree.fromstring(body)).tag == f"{_ATOM}feed":
                return [
                    (
                        entry.findtext(f"{_ATOM}id", ""),
                        entry.findtext(f"{_ATOM}updated", ""),
                        next((c.get("term", "") for c in entry.findall(f"{_ATOM}category")), ""),
                    )
                    for entry in feed.findall(f"{_ATOM}entry")
                ]
        raise Refused(f"{self.url}/feed.atom is not an Atom feed")


class Feed:
    """A route that gives events by rising `seq`, read a page at a time."""

    def __init__(self, directory: Directory, path: str) -> None:
        self.path, self._directory = path, directory
        self._shape = "lines" if path.endswith(".jsonl") else "events"
        self._after = 0
        self._ahead: deque[Json] = deque()
        self.disordered: int | None = None
        """The first `seq` that came out of order. Nothing is read after its page."""

    def peek(self) -> Conversation[list[int]]:
        """The `seq` of the next events, which stay to be taken. Empty at the end."""
        if not self._ahead and self.disordered is None:
            page = yield from self._directory.page(self._shape, self.path, PAGE, after=self._after)
            for event in page:
                if event["seq"] <= self._after and self.disordered is None:
                    self.disordered = event["seq"]
                self._after = event["seq"]
            self._ahead.extend(sorted(page, key=lambda event: event["seq"]))
        return [event["seq"] for event in self._ahead]

    def take(self, up_to: float) -> Conversation[Json | None]:
        """The next event, unless its `seq` is higher than this."""
        if not self._ahead:
            yield from self.peek()
        return self._ahead.popleft() if self._ahead and self._ahead[0]["seq"] <= up_to else None


@cache
def _validator(shape: str) -> Any:
    return jsonschema_rs.validator_for(_SHAPES[shape])
