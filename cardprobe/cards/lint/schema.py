"""The constraints of the current server card schema. It allows keys that it doesn't know.

No problem quotes a value, which might be a secret.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from cardprobe.cards.lint.paths import JsonPath, spell
from cardprobe.cards.validity import SCHEMA_URL

REMOTE_TYPES = ("streamable-http", "sse")
MAX_TEXT = 100

_NAME = re.compile(r"[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+")
_EXACT_VERSION = re.compile(r"(?!\s*[\^~<>=*]|.*(\|\||\s-\s)|v?(\d+\.)+[xX*](\.|$)).*", re.DOTALL)
_REMOTE_URL = re.compile(r"(https?://\S|\{[^{}\s]+\})\S*")
_URI = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:\S+")


@dataclass(frozen=True, slots=True)
class Violation:
    path: JsonPath
    problem: str

    def __str__(self) -> str:
        subject = f'"{spell(self.path)}"' if self.path else "the card"
        return f"{subject} {self.problem}"


_Check = Callable[[Any, JsonPath], Iterator[Violation]]


def violations(document: Any) -> list[Violation]:
    return list(_CARD(document, ()))


def fits(field: str, value: Any) -> bool:
    """Whether the schema allows this value for a top-level field."""
    return not any(_FIELDS[field](value, (field,)))


def _rule(holds: Callable[[Any], bool], problem: str) -> _Check:
    def check(value: Any, path: JsonPath) -> Iterator[Violation]:
        if not holds(value):
            yield Violation(path, problem)

    return check


def _text(
    shortest: int = 0,
    longest: int | None = None,
    form: re.Pattern[str] | None = None,
    unlike: str = "",
) -> _Check:
    def check(value: Any, path: JsonPath) -> Iterator[Violation]:
        if not isinstance(value, str):
            yield Violation(path, "must be text in quotes")
        elif longest and len(value) > longest:
            yield Violation(path, f"has {len(value):,} characters, and the limit is {longest}")
        elif shortest and not value:
            yield Violation(path, "is empty")
        elif form and not form.fullmatch(value):
            yield Violation(path, unlike)

    return check


def _one_of(*allowed: str) -> _Check:
    return _rule(allowed.__contains__, "must be " + " or ".join(f'"{each}"' for each in allowed))


def _list_of(item: _Check) -> _Check:
    def check(value: Any, path: JsonPath) -> Iterator[Violation]:
        if not isinstance(value, list):
            yield Violation(path, "must be a list, in [ ]")
            return
        for index, each in enumerate(value):
            yield from item(each, (*path, index))

    return check


def _object(
    fields: dict[str, _Check], required: tuple[str, ...] = (), others: _Check | None = None
) -> _Check:
    def check(value: Any, path: JsonPath) -> Iterator[Violation]:
        if not isinstance(value, dict):
            yield Violation(path, "must be an object, in { }")
            return
        yield from (Violation((*path, key), "is missing") for key in required if key not in value)
        for key, each in value.items():
            if field := fields.get(key, others):
                yield from field(each, (*path, key))

    return check


_TEXT = _text()
_FLAG = _rule(lambda value: isinstance(value, bool), "must be true or false")
_LINK = _text(form=_URI, unlike="must be a whole URL, such as https://…")
_INPUT = {
    **dict.fromkeys(("description", "format", "default", "placeholder", "value"), _TEXT),
    "isRequired": _FLAG,
    "isSecret": _FLAG,
    "choices": _list_of(_TEXT),
}
_VARIABLES = _object({}, others=_object(_INPUT))
_HEADER = _object({**_INPUT, "name": _TEXT, "variables": _VARIABLES}, required=("name",))
_REMOTE = _object(
    {
        "type": _one_of(*REMOTE_TYPES),
        "url": _text(form=_REMOTE_URL, unlike="must be a whole http(s):// address with no spaces"),
        "supportedProtocolVersions": _list_of(_TEXT),
        "headers": _list_of(_HEADER),
        "variables": _VARIABLES,
    },
    required=("type", "url"),
)
_ICON = _object(
    {"src": _LINK, "mimeType": _TEXT, "sizes": _list_of(_TEXT), "theme": _one_of("light", "dark")},
    required=("src",),
)
_FIELDS = {
    "$schema": _rule(lambda value: bool(value == SCHEMA_URL), "is not the current one"),
    "name": _text(1, 200, _NAME, "is not like com.acme/shop (one slash, no spaces or symbols)"),
    "version": _text(0, 255, _EXACT_VERSION, "is a range, not one version"),
    "description": _text(1, MAX_TEXT),
    "title": _text(1, MAX_TEXT),
    "websiteUrl": _LINK,
    "repository": _object(
        {"url": _LINK, "source": _TEXT, "subfolder": _TEXT, "id": _TEXT}, required=("url", "source")
    ),
    "icons": _list_of(_ICON),
    "remotes": _list_of(_REMOTE),
    "_meta": _object({}),
}
_CARD = _object(_FIELDS, required=("$schema", "name", "version", "description"))
