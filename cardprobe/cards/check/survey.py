"""All that `check` asks, as a generator with no I/O: it yields asks and is sent replies."""

from collections.abc import Generator
from dataclasses import dataclass, field

from cardprobe.cards.check.probe import Probe, probe
from cardprobe.cards.check.subject import SERVER_CARD, Scope, Subject
from cardprobe.cards.discovery import discover
from cardprobe.cards.fetch import CARD_MEDIA_TYPE, SHOWS_ABSENCE, Answered, Fetch, fetch
from cardprobe.cards.lint import Linted, lint_card
from cardprobe.cards.model import Dialect
from cardprobe.cards.reader import home_page_of, read_card
from cardprobe.cards.validity import looks_like_card
from cardprobe.protocol.states import Reason, State
from cardprobe.urls import parse_url
from cardprobe.wire import Ask, Reply

MAX_ENDPOINTS = 20

_Steps = Generator[Ask, Reply, None]
# A server that locks every path answers the card's paths with a login, and one that serves
# every path may answer a GET with 406.
_MAY_BE_A_SERVER = (*SHOWS_ABSENCE, Answered.LOGIN, Answered.OTHER_STATUS)


@dataclass(frozen=True, slots=True)
class SeenCard:
    body: bytes
    source: Fetch
    linted: Linted
    beside_endpoint: bool = False

    @property
    def url(self) -> str:
        return self.source.final_url


@dataclass
class Survey:
    subject: Subject
    allow_private: bool = False
    fetches: list[Fetch] = field(default_factory=list)
    """Every place looked at for a card, but for those beside an endpoint."""
    cards: list[SeenCard] = field(default_factory=list)
    probes: dict[str, Probe] = field(default_factory=dict)
    tried: set[str] = field(default_factory=set)
    """URLs probed on a guess. Only those that proved to be servers are in `probes`."""

    @property
    def unprobed(self) -> list[str]:
        claimed = (e.url for card in self.cards for e in card.linted.card.endpoints)
        return [url for url in dict.fromkeys(claimed) if url not in self.probes]

    def add_card(self, body: bytes, source: Fetch, *, beside_endpoint: bool = False) -> None:
        if all(body != card.body for card in self.cards):
            linted = lint_card(body, source.final_url, allow_private=self.allow_private)
            self.cards.append(SeenCard(body, source, linted, beside_endpoint))


def survey(subject: Subject, *, allow_private: bool = False) -> Generator[Ask, Reply, Survey]:
    seen = Survey(subject, allow_private)
    if subject.scope is Scope.ENDPOINT:
        seen.probes[subject.url] = yield from probe(subject.url)
        return seen
    yield from _find_cards(seen)
    if not seen.cards and all(fetched.outcome in _MAY_BE_A_SERVER for fetched in seen.fetches):
        yield from _try_as_endpoint(parse_url(subject.url).url, seen)
    yield from _probe_claimed(seen)
    for home in [home_page_of(card.linted.card) for card in seen.cards]:
        asked = seen.tried | seen.probes.keys()
        if home and home not in asked and len(asked) < MAX_ENDPOINTS:
            yield from _try_as_endpoint(home, seen)
            yield from _probe_claimed(seen)
    return seen


def _probe_claimed(seen: Survey) -> _Steps:
    while (waiting := seen.unprobed) and len(seen.probes) < MAX_ENDPOINTS:
        probed = seen.probes[waiting[0]] = yield from probe(waiting[0])
        yield from _look_beside(probed, seen)


def holds_card(fetched: Fetch) -> bool:
    """Also one that agents would pass over, for its content type or its broken JSON."""
    body = fetched.reply.body
    if fetched.outcome not in (Answered.CARD, Answered.NOT_A_CARD, Answered.HTML):
        return False
    if fetched.reply.is_page or fetched.reply.truncated:
        return False
    if fetched.outcome == Answered.CARD or looks_like_card(body, fetched.final_url):
        return True
    meant_as_json = b"{" in body[:1024] and fetched.reply.media_type != "text/event-stream"
    return meant_as_json and read_card(body, fetched.final_url).dialect is Dialect.UNREADABLE


def _find_cards(seen: Survey) -> _Steps:
    if seen.subject.scope is Scope.SITE:
        discovery = yield from discover(seen.subject.url)
        seen.fetches = discovery.fetches
        for card in discovery.cards:
            seen.add_card(card.body, card.source)
    else:
        seen.fetches = [(yield from fetch(seen.subject.url))]
    for fetched in filter(holds_card, seen.fetches):
        seen.add_card(fetched.reply.body, fetched)


def _try_as_endpoint(url: str, seen: Survey) -> _Steps:
    """Nobody has claimed a server here, so only proof of one counts."""
    seen.tried.add(url)
    probed = yield from probe(url)
    if probed.final.state == State.OPEN or probed.final.reading["proven"]:
        seen.probes[probed.url] = probed
        yield from _look_beside(probed, seen)


def _look_beside(probed: Probe, seen: Survey) -> _Steps:
    """The standard reserves `<endpoint>/server-card`, but no server has to use it."""
    server = probed.final
    if seen.subject.scope is not Scope.SITE or server.reason == Reason.LEGACY_SSE:
        return
    if server.state not in (State.OPEN, State.GATED, State.BROKEN):
        return
    fetched = yield from fetch(
        parse_url(server.url).url.partition("?")[0].rstrip("/") + SERVER_CARD
    )
    if not holds_card(fetched):
        return
    # Many servers answer any GET with their name and a status, which is no card.
    card = read_card(fetched.reply.body, fetched.final_url)
    labelled = fetched.reply.media_type == CARD_MEDIA_TYPE
    if labelled or card.dialect in (Dialect.CURRENT, Dialect.SEP_1649, Dialect.UNREADABLE):
        seen.add_card(fetched.reply.body, fetched, beside_endpoint=True)
