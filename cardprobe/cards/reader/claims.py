"""The walk that finds the addresses which a card gives for an MCP server.

An address is judged by three things together: its key, the kind of object that it stands in, and
its own shape. The more the first two say, the less the third has to.
"""

import json
import re
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any

from cardprobe.cards.model import NoServer
from cardprobe.cards.reader.shapes import Shape, shape_of
from cardprobe.cards.reader.traits import (
    NETWORK,
    PLAIN,
    TRANSPORT_NAMES,
    Speaks,
    Traits,
    describes_rest_api,
    protocol_named,
    traits_of,
)
from cardprobe.cards.reader.words import Meaning, meaning_of
from cardprobe.jsontext import Json
from cardprobe.rule.card import MAX_CARD_URLS

# Repeats count here, so this only bounds the work. The limit on endpoints is applied later.
_MAX_CLAIMS = 10 * MAX_CARD_URLS
_PLAIN_KEY = re.compile(r"[\w$@-]+")
_MAX_KEY_SHOWN = 100


class Place(Enum):
    """The kind of object that the walk is in."""

    SERVER = auto()
    """The card itself, or one server of several."""
    SERVERS = auto()
    """Servers, under names of the owner's choosing."""
    CONNECTION = auto()
    ENDPOINTS = auto()
    ELSEWHERE = auto()


class Say(IntEnum):
    """How plainly a key, in its place, says "the MCP server is here"."""

    NOTHING = auto()
    HINT = auto()
    MAYBE = auto()
    LIKELY = auto()
    PLAINLY = auto()


_ENTERS = {
    Meaning.MCP: Place.CONNECTION,
    Meaning.CONNECTION: Place.CONNECTION,
    Meaning.ENDPOINT: Place.CONNECTION,
    Meaning.MCP_SERVERS: Place.SERVERS,
    Meaning.SERVERS: Place.SERVERS,
    Meaning.SERVER: Place.SERVER,
    Meaning.ENDPOINTS: Place.ENDPOINTS,
}
_SAYS = {
    Place.SERVER: {
        Meaning.ENDPOINT: Say.PLAINLY,
        Meaning.CONNECTION: Say.PLAINLY,
        Meaning.SERVER: Say.LIKELY,
        Meaning.SERVERS: Say.LIKELY,
        Meaning.LINK: Say.MAYBE,
    },
    Place.SERVERS: {Meaning.UNKNOWN: Say.LIKELY},
    Place.CONNECTION: {
        Meaning.ENDPOINT: Say.PLAINLY,
        Meaning.CONNECTION: Say.PLAINLY,
        Meaning.LINK: Say.PLAINLY,
        Meaning.SERVER: Say.PLAINLY,
        Meaning.BASE: Say.MAYBE,
    },
    Place.ENDPOINTS: {Meaning.CONNECTION: Say.LIKELY},
    Place.ELSEWHERE: {},
}
_NEEDS = {
    Shape.MCP: Say.HINT,
    Shape.MCP_HOST: Say.HINT,
    Shape.PATH: Say.LIKELY,
    Shape.ORIGIN: Say.LIKELY,
    Shape.DOCUMENT: Say.PLAINLY,
}
_REASONS = {
    Speaks.STDIO: NoServer.STDIO_ONLY,
    Speaks.WEBMCP: NoServer.WEBMCP_ONLY,
    Speaks.WEBSOCKET: NoServer.WEBSOCKET_ONLY,
}

Path = tuple[str | int, ...]


class TooManyClaims(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Claim:
    written: str
    path: Path
    transport: str | None
    holder: Json
    base: str | None
    last_resort: bool

    @property
    def at(self) -> str:
        return "".join(map(_step, self.path)).removeprefix(".")


def _step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    key = step[:_MAX_KEY_SHOWN]
    return f".{key}" if _PLAIN_KEY.fullmatch(key) else f"[{json.dumps(key)}]"


def find_claims(document: Any) -> tuple[list[Claim], set[NoServer]]:
    """The claims in document order, and the reasons that the card gives for making none."""
    walk = _Walk()
    if isinstance(document, list):
        for index, card in enumerate(document):
            if isinstance(card, dict):
                walk.enter(card, (index,), Place.SERVER, PLAIN)
    elif isinstance(document, dict):
        walk.enter(document, (), Place.SERVER, PLAIN)
    return walk.claims, walk.reasons


class _Walk:
    def __init__(self) -> None:
        self.claims: list[Claim] = []
        self.reasons: set[NoServer] = set()

    def enter(self, holder: Json, path: Path, place: Place, outer: Traits) -> None:
        own = traits_of(holder)
        if not own.live:
            if place is not Place.ELSEWHERE:
                self.reasons.add(NoServer.NOT_LIVE)
            return
        self.reasons.update(_REASONS[s] for s in own.speaks if s in _REASONS)
        traits = Traits(own.speaks or outer.speaks, True, own.base or outer.base)
        if place in (Place.ELSEWHERE, Place.ENDPOINTS) and own.speaks & {Speaks.MCP, Speaks.SSE}:
            place = Place.CONNECTION
        start = len(self.claims)
        for key, value in holder.items():
            if value and isinstance(value, str | dict | list):
                self.visit(key, value, (*path, key), holder, place, traits)
        mine = self.claims[start:]
        if firm := [claim for claim in mine if not claim.last_resort]:
            self.claims[start:] = firm

    def visit(
        self, key: str, value: Any, path: Path, holder: Json, place: Place, traits: Traits
    ) -> None:
        meaning = meaning_of(key)
        if place is Place.SERVERS and isinstance(value, dict):
            self.enter(value, path, Place.SERVER, PLAIN)
        elif meaning is Meaning.ASIDE:
            return
        elif isinstance(value, list):
            for index, item in enumerate(value):
                if isinstance(item, dict) and _ENTERS.get(meaning) is Place.SERVERS:
                    self.enter(item, (*path, index), Place.SERVER, PLAIN)
                elif item and isinstance(item, str | dict):
                    self.visit(key, item, (*path, index), holder, place, traits)
        elif isinstance(value, dict):
            named = protocol_named(key)
            inner = _ENTERS.get(meaning, Place.ELSEWHERE)
            self.enter(
                value, path, inner, Traits(frozenset([named] if named else []), True, traits.base)
            )
        else:
            shape = shape_of(value)
            if shape not in _NEEDS:
                return
            say = Say.PLAINLY if meaning is Meaning.MCP else _SAYS[place].get(meaning, Say.HINT)
            if (
                traits.speaks
                and not traits.speaks & (NETWORK | {Speaks.MCP})
                and meaning is not Meaning.MCP
            ):
                say = Say.NOTHING if Speaks.WEBMCP in traits.speaks else Say.HINT
            last = (
                say is Say.MAYBE
                and shape in (Shape.PATH, Shape.ORIGIN)
                and (bool(traits.speaks & NETWORK) or len(path) > 2 or shape is Shape.PATH)
                and not describes_rest_api(holder)
            )
            if say >= _NEEDS[shape] or last:
                named = protocol_named(key)
                names = [
                    TRANSPORT_NAMES[s]
                    for s in ([named] if named in TRANSPORT_NAMES else traits.speaks)
                    if s in TRANSPORT_NAMES
                ]
                self.claims.append(
                    Claim(
                        value,
                        path,
                        names[0] if len(names) == 1 else None,
                        holder,
                        traits.base,
                        last,
                    )
                )
                if len(self.claims) > _MAX_CLAIMS:
                    raise TooManyClaims
