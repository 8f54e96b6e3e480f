"""A scan of a domain list: which domains are drawn, and each one's line of cards.jsonl."""

import hashlib
import heapq
from collections.abc import Iterable

from cardprobe.cards.discovery import Discovery, FoundCard
from cardprobe.cards.reader import read_card
from cardprobe.cards.validity import declares_schema
from cardprobe.jsontext import Json
from cardprobe.rule.card import SavedCard
from cardprobe.text import timestamp
from cardprobe.wire import Failure, body_field, body_of

_CARD_FIELDS = ("url", "final_url", "size", "sha256", "schema_exact", "dialect", "body")


def draw_sample(
    listed: Iterable[tuple[str, int | None]], size: int, seed: str
) -> list[tuple[str, int | None]]:
    """The domains with the lowest SHA-256 of `seed:domain`, in the list's order.

    Unlike a random generator, this is the same for any order of the list and in any language.
    """
    heap: list[tuple[int, int, str, int | None]] = []
    held: set[str] = set()
    for place, (domain, rank) in enumerate(listed):
        lot = -int.from_bytes(hashlib.sha256(f"{seed}:{domain}".encode()).digest())
        if domain in held or (len(heap) == size and lot < heap[0][0]):
            continue
        heapq.heappush(heap, (lot, place, domain, rank))
        held.add(domain)
        if len(heap) > size:
            held.remove(heapq.heappop(heap)[2])
    return [(domain, rank) for _, _, domain, rank in sorted(heap, key=lambda drawn: drawn[1])]


def scan_line(domain: str, rank: int | None, discovery: Discovery) -> Json:
    reason = discovery.reason
    line = blank_line(domain, rank, reason and reason.value) | {"found": discovery.found}
    if reason == Failure.OPTED_OUT:
        return line
    line["at"] = timestamp(discovery.fetches[0].reply.at)
    line["paths"] = [
        {
            "url": fetched.url,
            "final_url": fetched.final_url if fetched.final_url != fetched.url else None,
            "status": fetched.reply.status,
            "content_type": fetched.reply.media_type[:100] or None,
            "outcome": fetched.outcome.value,
        }
        for fetched in discovery.fetches
    ]
    if not discovery.cards:
        return line
    first, *others = map(_card_fields, discovery.cards)
    del line["body"]
    endpoints = dict.fromkeys(url for card in (first, *others) for url in card["endpoints"])
    extras = {"other_cards": others, "oauth_metadata": discovery.oauth_metadata}
    return line | first | extras | {"endpoints": list(endpoints)}


def blank_line(domain: str, rank: int | None, reason: str | None) -> Json:
    return {
        "domain": domain,
        "rank": rank,
        "at": None,
        "found": None,
        "valid": False,
        "reason": reason,
        **dict.fromkeys(_CARD_FIELDS),
        "endpoints": [],
        "other_cards": [],
        "oauth_metadata": None,
        "paths": [],
    }


def saved_card(line: Json) -> SavedCard:
    """Of a domain that has a card."""
    others = tuple(
        SavedCard(line["domain"], body_of(card), card["url"], card["final_url"])
        for card in line["other_cards"]
    )
    return SavedCard(
        line["domain"], body_of(line), line["url"], line["final_url"], line["valid"], others
    )


def _card_fields(found: FoundCard) -> Json:
    card = read_card(found.body, found.source.final_url)
    return {
        "valid": found.valid,
        "url": found.source.url,
        "final_url": found.source.final_url,
        "size": len(found.body),
        "sha256": hashlib.sha256(found.body).hexdigest(),
        "schema_exact": declares_schema(card.document),
        "dialect": card.dialect.value,
        "endpoints": [endpoint.url for endpoint in card.endpoints],
        **body_field(found.body),
    }
