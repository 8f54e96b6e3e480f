"""Every answer about the census, as plain JSON. A refusal is an HTTPException with a message."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from fastapi import HTTPException

from cardprobe.census.card import card_of
from cardprobe.census.decision import decide
from cardprobe.census.facts import Dossier
from cardprobe.census.policies import POLICIES, Policy, built_in
from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.store.census import search as index
from cardprobe.store.census.brands import read_brands
from cardprobe.store.census.dossiers import Dossiers
from cardprobe.store.census.lookup import near_names, no_such_server
from cardprobe.text import printable
from cardprobe.web.service.site import Site

EMPTY = "The census is empty: its operator must run `cardprobe harvest`."


class NoSuchServer(HTTPException):
    def __init__(self, dossiers: Dossiers, name: str) -> None:
        self.near = near_names(dossiers.db, name)
        message = _sentence(no_such_server(dossiers.db, name, self.near))
        super().__init__(404, message if index.count_listed(dossiers) else f"{message} {EMPTY}")


def search(site: Site, text: str, page: int, per_page: int) -> Json:
    with _reading(site) as (dossiers, _), _refusing(400, "Bad parameter q: "):
        found = index.search(dossiers, text, per_page, (page - 1) * per_page)
        paging = {"total": found.total, "page": page, "per_page": per_page}
        return {"items": found.hits, **paging, "searched": index.count_listed(dossiers)}


def size(site: Site) -> int:
    with _reading(site) as (dossiers, _):
        return index.count_listed(dossiers)


def card(site: Site, name: str) -> Json:
    with _reading(site) as (dossiers, _):
        return card_of(_named(dossiers, name))


def preflight(site: Site, name: str, policy: str) -> Json:
    with _refusing(400, "Bad parameter policy: "):
        chosen = built_in(policy)
    with _reading(site) as (dossiers, now):
        dossier = _named(dossiers, name)
    if refusal := _not_judged(dossier):
        raise refusal
    return decide(dossier, chosen, now, str(uuid4()))


def card_and_decisions(site: Site, name: str) -> tuple[Json, list[Json]]:
    """From one snapshot. A server that preflight refuses has no decisions."""
    with _reading(site) as (dossiers, now):
        dossier = _named(dossiers, name)
    applied = () if _not_judged(dossier) else POLICIES.values()
    return card_of(dossier), [decide(dossier, each, now, str(uuid4())) for each in applied]


def policies() -> Json:
    return {"items": [_published(each) for each in POLICIES.values()]}


def policy(name: str) -> Json:
    with _refusing(404):
        return _published(built_in(name))


def _published(policy: Policy) -> Json:
    return {"name": policy.name, "digest": policy.digest, "document": policy.to_json()}


def _named(dossiers: Dossiers, name: str) -> Dossier:
    if (dossier := dossiers.named(name)) is None:
        raise NoSuchServer(dossiers, name)
    return dossier


def _not_judged(dossier: Dossier) -> HTTPException | None:
    name = dossier.entry.name
    if dossier.opted_out:  # a decision quotes every fact
        advice = "Run `cardprobe preflight` yourself."
        return HTTPException(403, f"{name} has opted out, so no decision is published. {advice}")
    if not dossier.entry.in_registry:
        why = "is known only by its own card; preflight judges registry entries"
        return HTTPException(400, f"{name} {why}.")
    return None


@contextmanager
def _reading(site: Site) -> Iterator[tuple[Dossiers, float]]:
    with site.reading() as ledger:
        yield ledger.dossiers(read_brands(site.config.brands_file)), ledger.now / 1000


@contextmanager
def _refusing(status: int, opening: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise HTTPException(status, _sentence(printable(f"{opening}{error}", 500))) from None


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + "." * (not text.endswith("?"))
