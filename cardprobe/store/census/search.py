"""Search: official, then by tier, then the brand as the product's name, then trust, then stars."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cardprobe.census.card import card_of, merit_of
from cardprobe.census.identity import Identity
from cardprobe.census.matching import REASONS, Query, Tier, is_official, read_query
from cardprobe.census.names import product_of
from cardprobe.jsontext import Json
from cardprobe.store.census.dossiers import Dossiers

_COLUMNS = {
    Tier.NAME: "name",
    Tier.TITLE: "name title",
    Tier.DOMAIN: "name title domain",
    Tier.DESCRIPTION_ONLY: "name title domain description",
}
_SHORTEST_PREFIX = 3
_ORDER = "ORDER BY product != :product, trust DESC, stars DESC, server"
_MATCHED = "words MATCH :match AND words.rowid NOT IN (SELECT value FROM json_each(:official))"


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Json]
    total: int


def search(dossiers: Dossiers, text: str, limit: int, offset: int = 0) -> Found:
    db, query = dossiers.db, read_query(text, dossiers.brands)
    official = _official(dossiers, query)
    picked = [(Tier.OFFICIAL, server) for server in official[offset : offset + limit]]
    total = len(official)
    given = {"official": json.dumps(official), "product": query.product}
    for tier, so_far, match in _tiers(query.words):
        counted = db.execute(
            f"SELECT count(*) FROM words WHERE {_MATCHED}", given | {"match": so_far}
        )
        size = len(official) + counted.fetchone()[0] - total
        page = {"skip": max(0, offset - total), "take": limit - len(picked)}
        if page["take"] and page["skip"] < size:
            rows = db.execute(
                "SELECT server FROM words CROSS JOIN ranks ON server = words.rowid"
                f" WHERE {_MATCHED} {_ORDER} LIMIT :take OFFSET :skip",
                given | page | {"match": match},
            )
            picked += [(tier, server) for (server,) in rows]
        total += size
    is_a_brand = query.is_protected or bool(official)
    hits = [_hit(dossiers, server, tier, query, is_a_brand) for tier, server in picked]
    return Found([hit for _, hit in sorted(hits, key=lambda pair: pair[0])], total)


def count_listed(dossiers: Dossiers) -> int:
    return int(dossiers.db.execute("SELECT count(*) FROM ranks").fetchone()[0])


def _official(dossiers: Dossiers, query: Query) -> list[int]:
    sql = (
        "SELECT server FROM ranks"
        " WHERE (root IN (SELECT value FROM json_each(:roots))"
        " OR holder IN (SELECT value FROM json_each(:holders)))"
    )
    given = {"roots": json.dumps([*query.roots]), "holders": json.dumps([*query.holders])}
    given["product"] = query.product
    if query.beyond_brand:
        sql += " AND server IN (SELECT rowid FROM words WHERE words MATCH :match)"
        given["match"] = _all_of(query.beyond_brand)
    return [server for (server,) in dossiers.db.execute(f"{sql} {_ORDER}", given)]


def _tiers(words: Sequence[str]) -> Iterator[tuple[Tier, str, str]]:
    """What matches it or a better one, which is quicker to count; and what needs its column."""
    before = ""
    for tier, columns in _COLUMNS.items():
        match = f"({{{columns}}} : {_all_of(words)})"
        yield tier, match, match + before
        before = f" NOT {match}"


def _all_of(words: Sequence[str]) -> str:
    """A word is only letters and digits, so nothing in it is syntax."""
    terms = (f'"{word}"' + "*" * (len(word) >= _SHORTEST_PREFIX) for word in words)
    return f"({' AND '.join(terms)})"


def _hit(
    dossiers: Dossiers, server: int, tier: Tier, query: Query, is_a_brand: bool
) -> tuple[tuple[int, ...], Json]:
    """With its place, by what is known now: the index may be older than the facts."""
    dossier = dossiers.numbered(server)
    identity = Identity(dossier)
    card, official = card_of(dossier, identity), is_official(identity, query)
    tier = Tier.NAME if tier == Tier.OFFICIAL and not official else tier
    holder = identity.namespace and identity.namespace.holder
    reason = REASONS.get(tier) or f"its verified namespace, {holder}, is the brand's"
    place = list(Tier).index(tier), product_of(dossier.entry) != query.product
    trust, stars = merit_of(card)
    badge = {} if card["opted_out"] else {"official": official if is_a_brand else None}
    hit = card | badge | {"match_tier": tier.value, "match_reason": reason}
    return (*place, -trust, -stars, server), hit
