"""From a domain to its cards, as a generator with no I/O: it yields asks and is sent replies."""

import json
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

from cardprobe.cards import catalog
from cardprobe.cards.fetch import SHOWS_ABSENCE, Answered, Fetch, Outcome, fetch
from cardprobe.cards.forgiving import parse_forgivingly
from cardprobe.cards.validity import is_classic_valid, looks_like_card
from cardprobe.jsontext import Json, dig
from cardprobe.urls import host_of
from cardprobe.wire import Ask, Failure, Reply

CLASSIC_PATHS = ("/.well-known/mcp/server-card.json", "/.well-known/mcp.json", "/.well-known/mcp")
CATALOG_PATH = "/.well-known/ai-catalog.json"
OAUTH_PATH = "/.well-known/oauth-authorization-server"
MAX_CATALOG_DEPTH = 4
MAX_CATALOG_FETCHES = 20
MAX_CARDS = 100

_Steps = Generator[Ask, Reply, None]

_MAX_OAUTH_BYTES = 64 * 1024
_HOST_FAILURES = (
    *(Failure.DNS, Failure.CONNECT, Failure.CERTIFICATE, Failure.TLS, Failure.NO_IPV6),
    *(Failure.PRIVATE_ADDRESS, Failure.BAD_URL, Failure.ROBOTS_UNAVAILABLE),
)
_STOP_ANYWHERE = (Answered.RATE_LIMITED, Failure.RETRY_AFTER, Failure.LOCAL_FAULT)


@dataclass(frozen=True, slots=True)
class FoundCard:
    body: bytes
    source: Fetch
    """The reply that was the card, or the catalog that held it inline."""
    valid: bool = False
    """By the classic check, which looks only at the classic paths."""
    inline: bool = False


@dataclass
class Discovery:
    cards: list[FoundCard] = field(default_factory=list)
    """The first is the domain's saved card."""
    fetches: list[Fetch] = field(default_factory=list)
    oauth_metadata: Json | None = None

    @property
    def found(self) -> bool | None:
        """None for could not tell."""
        return True if self.cards else False if self.reason in SHOWS_ABSENCE else None

    @property
    def reason(self) -> Outcome | None:
        """Why no card was found. One place that could not be seen leaves the whole in doubt."""
        if self.cards:
            return None
        outcomes = [fetched.outcome for fetched in self.fetches]
        in_doubt = [o for o in outcomes if o not in (*SHOWS_ABSENCE, Answered.CATALOG)]
        ours = [o for o in (Failure.LOCAL_FAULT, Failure.OPTED_OUT) if o in in_doubt]
        absent = [outcome for outcome in SHOWS_ABSENCE if outcome in outcomes]
        return next(iter([*ours, *in_doubt, *absent]), Answered.NOT_FOUND)


def discover(origin: str) -> Generator[Ask, Reply, Discovery]:
    search = _Search(origin)
    yield from search.run()
    return search.discovery


class _Search:
    def __init__(self, origin: str) -> None:
        self._origin = origin
        self.discovery = Discovery()
        self._catalog_fetches = 0

    def run(self) -> _Steps:
        cards = self.discovery.cards
        for path in CLASSIC_PATHS:
            fetched = yield from self._get(self._origin + path)
            if fetched.has_document and is_classic_valid(fetched.reply.body):
                fetched.outcome = Answered.CARD
                cards[:] = [card for card in cards if card.body != fetched.reply.body]
                cards.insert(0, FoundCard(fetched.reply.body, fetched, valid=True))
                break
            self._take_if_card(fetched)
            if _ends_the_search(fetched):
                return
        if not cards:
            yield from self._follow_catalog(self._origin + CATALOG_PATH, depth=0)
        if cards and not self._is_passed_over(self._origin + OAUTH_PATH):
            yield from self._get_oauth_metadata()

    def _follow_catalog(self, url: str, depth: int) -> _Steps:
        fetched = yield from self._get(url)
        document = parse_forgivingly(fetched.reply.body)[0] if fetched.has_document else None
        if catalog.is_catalog(document):
            fetched.outcome = Answered.CATALOG
            yield from self._follow_entries(document, fetched, depth)

    def _follow_entries(self, document: Any, source: Fetch, depth: int) -> _Steps:
        if catalog.is_too_new(document):
            source.outcome = Answered.CATALOG_TOO_NEW
            return
        for entry in catalog.entries(document, source.final_url):
            if entry.url and self._is_passed_over(entry.url):
                continue
            if self._is_beyond_limits(entry, depth):
                source.outcome = Answered.CATALOG_TOO_BIG
                continue
            self._catalog_fetches += entry.url is not None
            if entry.is_catalog and entry.url:
                yield from self._follow_catalog(entry.url, depth + 1)
            elif entry.is_catalog:
                yield from self._follow_entries(entry.data, source, depth + 1)
            elif entry.url:
                self._take_if_card((yield from self._get(entry.url)))
            elif looks_like_card(body := json.dumps(entry.data).encode(), source.final_url):
                self._keep(FoundCard(body, source, inline=True))

    def _is_passed_over(self, url: str) -> bool:
        """It has been seen, or its host has asked for a rest."""
        return any(
            url == fetched.url
            or (fetched.outcome in _STOP_ANYWHERE and host_of(fetched.final_url) == host_of(url))
            for fetched in self.discovery.fetches
        )

    def _is_beyond_limits(self, entry: catalog.Entry, depth: int) -> bool:
        return (
            len(self.discovery.cards) >= MAX_CARDS
            or (entry.is_catalog and depth >= MAX_CATALOG_DEPTH)
            or (entry.url is not None and self._catalog_fetches >= MAX_CATALOG_FETCHES)
        )

    def _get_oauth_metadata(self) -> _Steps:
        fetched = yield from fetch(self._origin + OAUTH_PATH, _MAX_OAUTH_BYTES)
        document = parse_forgivingly(fetched.reply.body)[0] if fetched.has_document else None
        if isinstance(dig(document, "issuer"), str):
            self.discovery.oauth_metadata = document

    def _get(self, url: str) -> Generator[Ask, Reply, Fetch]:
        fetched = yield from fetch(url)
        self.discovery.fetches.append(fetched)
        return fetched

    def _take_if_card(self, fetched: Fetch) -> None:
        if fetched.has_document and looks_like_card(fetched.reply.body, fetched.final_url):
            fetched.outcome = Answered.CARD
            self._keep(FoundCard(fetched.reply.body, fetched))

    def _keep(self, card: FoundCard) -> None:
        if all(card.body != kept.body for kept in self.discovery.cards):
            self.discovery.cards.append(card)


def _ends_the_search(fetched: Fetch) -> bool:
    """A host that can't be reached costs one attempt, not one for each path."""
    if fetched.outcome in _STOP_ANYWHERE:
        return True
    return fetched.url == fetched.final_url and fetched.outcome in _HOST_FAILURES
