"""Reads a card of any dialect: every URL at which it claims an MCP server.

`claims` walks the document. `weighing` judges each address by what its key means (`words`), what
its object says of itself (`traits`) and how it looks (`shapes`). `address` makes a URL of it.
"""

from collections.abc import Iterable
from dataclasses import replace

from cardprobe.cards.forgiving import parse_forgivingly
from cardprobe.cards.model import (
    Card,
    Dialect,
    Endpoint,
    JsonFault,
    NoServer,
    Unusable,
    UnusableAddress,
)
from cardprobe.cards.reader.address import resolve
from cardprobe.cards.reader.claims import Claim, TooManyClaims, find_claims
from cardprobe.cards.reader.dialect import dialect_of, name_of
from cardprobe.cards.reader.shapes import Shape, shape_of
from cardprobe.jsontext import dig
from cardprobe.rule.card import MAX_CARD_URLS

__all__ = ["home_page_of", "read_card"]

_TOO_MANY = JsonFault("limit", f"more than {MAX_CARD_URLS:,} endpoints")
_UNUSABLE_REASONS = {
    Unusable.PLACEHOLDER: NoServer.PLACEHOLDER,
    Unusable.TEMPLATE: NoServer.TEMPLATE_ONLY,
    Unusable.WEBSOCKET: NoServer.WEBSOCKET_ONLY,
    Unusable.MALFORMED: NoServer.NO_ADDRESS,
}
# Where several reasons hold, the first is the one that the owner most needs to hear.
_REASONS_BY_RANK = (
    NoServer.NOT_LIVE,
    NoServer.PLACEHOLDER,
    NoServer.TEMPLATE_ONLY,
    NoServer.WEBSOCKET_ONLY,
    NoServer.WEBMCP_ONLY,
    NoServer.STDIO_ONLY,
)


def read_card(body: bytes, card_url: str) -> Card:
    """Never raises. `no_server` is None for a catalog, and for a card that could not be read."""
    document, faults = parse_forgivingly(body)
    if document is None and faults:
        return Card(Dialect.UNREADABLE, faults=faults)
    card = Card(dialect_of(document), document, faults, name_of(document))
    if card.dialect is Dialect.CATALOG:
        return card
    try:
        claims, reasons = find_claims(document)
        endpoints, unusable = _resolve_all(claims, card_url)
    except TooManyClaims:
        return replace(card, faults=(*faults, _TOO_MANY))
    if endpoints:
        return replace(card, endpoints=endpoints, unusable=unusable)
    reasons |= {_UNUSABLE_REASONS[address.why] for address in unusable}
    reason = next((reason for reason in _REASONS_BY_RANK if reason in reasons), NoServer.NO_ADDRESS)
    return replace(card, unusable=unusable, no_server=reason)


def home_page_of(card: Card) -> str | None:
    """The bare origin in `url`, if the card gives no other address and no reason for that."""
    url = dig(card.document, "url")
    if card.no_server is not NoServer.NO_ADDRESS or card.unusable or not isinstance(url, str):
        return None
    if "://" not in url or shape_of(url) is not Shape.ORIGIN:
        return None
    resolved = resolve(url, None, None, url)
    return None if isinstance(resolved, Unusable) else resolved


def _resolve_all(
    claims: Iterable[Claim], card_url: str
) -> tuple[tuple[Endpoint, ...], tuple[UnusableAddress, ...]]:
    endpoints: dict[str, Endpoint] = {}
    unusable: dict[str, UnusableAddress] = {}
    for claim in claims:
        url = resolve(claim.written, claim.variables, claim.base, card_url)
        if isinstance(url, Unusable):
            unusable.setdefault(claim.written, UnusableAddress(claim.written, claim.at, url))
        elif url not in endpoints:
            endpoints[url] = Endpoint(url, claim.transport, claim.at, claim.written)
        elif endpoints[url].transport is None:
            endpoints[url] = replace(endpoints[url], transport=claim.transport)
        if len(endpoints) > MAX_CARD_URLS:
            raise TooManyClaims
    return tuple(endpoints.values()), tuple(unusable.values())
