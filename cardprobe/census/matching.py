"""What a search asks for, what an entry can be found by, and who is Official for it."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from cardprobe.census.brands import Brand, Brands
from cardprobe.census.entry import ServerEntry
from cardprobe.census.identity import Identity
from cardprobe.census.names import (
    GENERIC,
    host_named,
    is_main,
    namespace_of,
    own_name,
    product_of,
    words,
)
from cardprobe.census.spelling import key_of
from cardprobe.core.errors import InputError
from cardprobe.core.urls import host_of, readable

MAX_QUERY_LENGTH = 200

_MAX_WORDS = 12
_WHOLE_NAME = re.compile(r"[\w-]+(\.[\w-]+)+/[\w.-]+")
_DOMAIN = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+")


class Tier(StrEnum):
    OFFICIAL = "official"
    NAME = "name"
    TITLE = "title"
    DOMAIN = "domain"
    DESCRIPTION_ONLY = "description_only"


REASONS = {
    Tier.NAME: "its name has every word",
    Tier.TITLE: "its title and name have every word",
    Tier.DOMAIN: "it is the domain of its namespace, website or a remote that matches",
    Tier.DESCRIPTION_ONLY: "it takes the description to match every word",
}


@dataclass(frozen=True, slots=True)
class Query:
    words: tuple[str, ...]
    product: str
    """What would stand as the product's name."""
    brand: Brand | None = None
    """The known brand that is searched for."""
    beyond_brand: tuple[str, ...] = ()
    """The query's other words. An official server must be for those too."""
    maker: Brand | None = None
    """The maker of `brand`, if that is a product."""
    dot_com: str | None = None
    """The domain that is Official for a name that is not known."""


def read_query(text: str, brands: Brands) -> Query:
    text = text.strip()
    whole_name = ServerEntry(text) if _WHOLE_NAME.fullmatch(text) else None
    typed = words(own_name(whole_name) if whole_name else text)
    if not typed or len(text) > MAX_QUERY_LENGTH or len(typed) > _MAX_WORDS:
        raise InputError(f"search for 1 to {_MAX_WORDS} words, in {MAX_QUERY_LENGTH} characters")
    if whole_name:
        return Query(tuple(typed), product_of(whole_name))
    said = tuple(word for word in typed if word not in GENERIC) or tuple(typed)
    query = Query(said, "".join(said))
    if domain := _as_domain(text):
        brand = next(iter(brands.held_by(domain)), None) or brands.by_key.get("".join(typed))
        rest: tuple[str, ...] = ()
        dot_com = domain if domain.endswith(".com") else None
    else:
        brand, rest = _brand_in(tuple(typed), said, brands)
        dot_com = None if set(said) <= GENERIC else f"{query.product}.com"
    if brand is None:
        return replace(query, dot_com=dot_com)
    maker = brands.by_key.get(key_of(brand.maker))
    return replace(query, brand=brand, beyond_brand=rest, maker=maker)


def is_official(query: Query, identity: Identity) -> bool:
    """Whether the verified namespace is that of what is searched for."""
    if query.brand is None:
        return query.dot_com is not None and official_for(identity)[1] == query.dot_com
    own = {brand.name: brand for brand in identity.own_brands}
    if brand := own.get(query.brand.name):
        return identity.wording.is_for(query.beyond_brand, brand)
    maker = own.get(query.maker.name) if query.maker else None
    product = (*words(query.brand.name), *query.beyond_brand)
    return maker is not None and identity.wording.is_for(product, maker)


def why_official(query: Query, identity: Identity) -> str:
    holder = identity.namespace and identity.namespace.holder
    if query.brand is None:
        return f"its verified namespace, {holder}, is that name's .com"
    if query.maker and query.brand.name not in {brand.name for brand in identity.own_brands}:
        return f"its verified namespace, {holder}, is that of {query.maker.name}, the maker"
    return f"its verified namespace, {holder}, is the brand's"


def official_for(identity: Identity) -> tuple[str | None, str | None]:
    """Returns the brand and the holder by which to look for a namespace that may be Official."""
    namespace = identity.namespace
    if namespace and identity.own_brands:
        # One that lists the holder is found by that, so name one that holds it some other way.
        brand = min(identity.own_brands, key=lambda brand: namespace.holder in brand.holders)
        return brand.name, namespace.holder
    if namespace is None or identity.platform or identity.look_alike:
        return None, None
    return None, namespace.holder if namespace.domain and is_main(namespace.domain) else None


def _as_domain(text: str) -> str | None:
    """Returns the text in ASCII, as namespaces have it, if it is a domain."""
    if not text.isascii() and re.search(r"[/:@?#]", text) is None:
        text = host_of(f"https://{text}") or text
    return text.lower().removeprefix("www.") if _DOMAIN.fullmatch(text.lower()) else None


def _brand_in(
    typed: tuple[str, ...], said: tuple[str, ...], brands: Brands
) -> tuple[Brand | None, tuple[str, ...]]:
    """Returns the brand that the words name, and the words that are left."""
    if brand := brands.by_key.get("".join(typed)) or brands.by_key.get("".join(said)):
        return brand, ()
    for length in range(len(said) - 1, 0, -1):
        for start in range(len(said) - length + 1):
            brand = brands.by_key.get("".join(said[start : start + length]))
            # Among other words, `make` or `link` seldom means the company.
            if brand and (brand.curated or not brand.common_word):
                return brand, said[:start] + said[start + length :]
    return None, ()


def searchable(entry: ServerEntry) -> tuple[str, ...]:
    """The words of its name, title, domains and description."""
    namespace = namespace_of(entry)
    hosts = [host_named(url) for url in (*entry.remotes, entry.website or "")]
    hosts.append(namespace.domain if namespace else None)
    # Half of all websites are a repository's page, which says nothing of GitHub.
    named = [host for host in hosts if host and host != "github.com"]
    domains = " ".join([*named, *map(readable, named)])
    texts = own_name(entry), entry.title, domains, entry.description
    return tuple(" ".join(dict.fromkeys(words(t) + words(t, humps=True))) for t in texts)
