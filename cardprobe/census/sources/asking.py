"""What every lookup shares: following redirects, reading JSON, and saying why it can't."""

import json
from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from cardprobe.jsontext import Json
from cardprobe.urls import join_url, parse_url, target_of
from cardprobe.wire import Ask, Reply

T = TypeVar("T")
Lookup = Generator[Ask, Reply, T]

MIB = 1024 * 1024
MAX_REDIRECTS = 5
NOT_ASKED = "not asked: "
"""Opens the stored reason of a fact that was never put to its service."""


class Unknown(Exception):
    """The message never quotes a reply, which could echo a token."""

    def __init__(self, why: str, *, lasting: bool = False) -> None:
        super().__init__(why)
        self.why = why
        self.lasting = lasting
        """The service works, and asking again soon would change nothing."""


class NotAsked(Unknown):
    """The service had been given up on, and `why` is the cause of that."""

    def __str__(self) -> str:
        return NOT_ASKED + self.why


def api_ask(url: str, max_bytes: int, headers: Mapping[str, str] | None = None) -> Ask:
    usual = {"Accept": "application/json", "Accept-Encoding": "gzip"}
    return Ask(url, headers={**usual, **(headers or {})}, max_bytes=max_bytes, from_setting=True)


def within_origin(ask: Ask) -> Lookup[Reply]:
    """The token and the exemption from the guard are for one origin, so no redirect leaves it."""
    origin = parse_url(ask.url).origin
    for _ in range(MAX_REDIRECTS + 1):
        reply = yield ask
        if not reply.redirects_to:
            return reply
        target = target_of(join_url(ask.url, reply.redirects_to))
        if target is None or target.origin != origin:
            raise Unknown("it redirected to another origin")
        ask = replace(ask, url=target.url)
    raise Unknown("it redirected too often")


def json_object(reply: Reply) -> Json | None:
    if reply.truncated:
        return None
    try:
        # Not parse_json, whose depth check would take seconds on a large package's document.
        document = json.loads(reply.body)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def document_of(reply: Reply) -> Json:
    if reply.status != 200:
        raise unexpected(reply)
    if reply.truncated:
        raise Unknown("its reply is too large", lasting=True)
    if (document := json_object(reply)) is None:
        raise misshapen()
    return document


def unexpected(reply: Reply) -> Unknown:
    if reply.status == 404:
        return Unknown("it answered a 404 that is not the API's own; check its URL setting")
    return Unknown(f"it answered {reply.status}")


def misshapen() -> Unknown:
    return Unknown("its reply is not in the documented form")


def of_type(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise misshapen()
    return value
