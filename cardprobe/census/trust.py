"""The trust score: factors, then the cap, then penalties. It reads no query, clock or revision."""

from collections.abc import Iterator

from cardprobe.census import weights
from cardprobe.census.entry import Status
from cardprobe.census.facts import Dossier, Fact, Kind, remote_subject
from cardprobe.census.findings import can_be_checked, why_unknown
from cardprobe.census.health import LIVE_KINDS, Health, any_live, is_live, is_verified
from cardprobe.census.identity import Identity
from cardprobe.jsontext import Json, dig
from cardprobe.text import count, epoch_of

_OBSERVED, _UNKNOWN, _NOT_APPLICABLE = "observed", "unknown", "not_applicable"

_Factor = tuple[str, str, int, str]
"""Its name, its status, its points and the reason."""


def trust_of(dossier: Dossier, identity: Identity, health: Health) -> Json:
    factors = [*_of_life(dossier, health), *_of_repository(identity), *_of_lists(dossier, identity)]
    points = {name: earned for name, _, earned, _ in factors}
    handshake = points["live_remote"] and not identity.borrows_from
    corroborated = bool(handshake or points["stars"] or points["citations"])
    factors += _of_identity(dossier, identity, corroborated)
    factors.sort(key=lambda factor: list(weights.FACTORS).index(factor[0]))
    cap, limit = None, 100
    if not corroborated:
        name = "vendor_on_thin_evidence" if identity.own_brands else "uncorroborated"
        limit, reason = weights.CAPS[name]
        cap = {"cap": name, "limit": limit, "reason": reason}
    penalties = list(_penalties(identity))
    score = min(sum(factor[2] for factor in factors), limit)
    statuses = [factor[1] for factor in factors if factor[1] != _NOT_APPLICABLE]
    return {
        "trust_score": max(0, score + sum(penalty["points"] for penalty in penalties)),
        "trust_version": weights.VERSION,
        "trust_coverage": round(statuses.count(_OBSERVED) / len(statuses), 2),
        "trust_factors": [_shown(*factor) for factor in factors],
        "trust_cap": cap,
        "trust_penalties": penalties,
    }


def own_stars(identity: Identity) -> int | None:
    owned = identity.repository if identity.owns_repository else None
    stars: int | None = dig(owned and owned.value, "stars")
    return stars


def _shown(name: str, status: str, points: int, reason: str) -> Json:
    weight = weights.FACTORS[name]
    named = {"pillar": weight.pillar, "factor": name, "status": status}
    return named | {"points": points, "max": weight.most, "reason": reason}


def _whether(name: str, holds: bool | None, reason: str) -> _Factor:
    status = _UNKNOWN if holds is None else _OBSERVED
    return name, status, weights.FACTORS[name].most if holds else 0, reason


def _of_identity(dossier: Dossier, identity: Identity, corroborated: bool) -> Iterator[_Factor]:
    if identity.namespace and dossier.entry.status != Status.DELETED:
        yield _whether("verified_namespace", True, f"held by {identity.namespace.holder}")
    else:
        yield _whether("verified_namespace", False, "no entry in the registry vouches for it")
    verdict, reason = identity.first_party
    if verdict and not (corroborated or identity.own_brands):
        verdict, reason = False, f"{reason}, but nothing independent corroborates it"
    yield _whether("first_party", verdict, reason)


def _of_life(dossier: Dossier, health: Health) -> Iterator[_Factor]:
    for kind in LIVE_KINDS:
        if not (facts := dossier.needed(kind)):
            yield f"live_{kind}", _NOT_APPLICABLE, 0, f"it claims no {kind}"
            continue
        facts = list(filter(can_be_checked, facts)) or facts
        signs = list(map(is_live, facts))
        # One remote will do, but one good package never cancels a bad one.
        live = any_live(facts) if kind == Kind.REMOTE else _all(signs)
        yield _whether(f"live_{kind}", live, _life_reason(facts[signs.index(live)], live))
    verified = is_verified(dossier)
    reason = "in the registry, and something of it is live"
    yield _whether("verified", verified, reason if verified else f"not shown to be {reason}")
    healthy = {"healthy": True, "issues": False, "unknown": None}[health.word]
    yield _whether("health", healthy, health.issues[0] if health.issues else health.word)


def _all(signs: list[bool | None]) -> bool | None:
    return False not in signs and (None if None in signs else True)


def _life_reason(fact: Fact, live: bool | None) -> str:
    if fact.value is None:
        return f"{fact.subject}: {why_unknown(fact)}"
    return f"{fact.subject} is {'live' if live else 'not shown to be live'}"


def _of_repository(identity: Identity) -> Iterator[_Factor]:
    """Anyone can name a famous repository, so only one tied to the namespace earns these."""
    fact = identity.repository
    if fact is None:
        lacking = _NOT_APPLICABLE, 0, "it claims no repository"
    elif fact.value is None:
        lacking = _UNKNOWN, 0, why_unknown(fact)
    elif not fact.value["exists"]:
        lacking = _OBSERVED, 0, "the repository is gone"
    elif not identity.owns_repository:
        lacking = _OBSERVED, 0, "nothing ties the repository to the namespace"
    else:
        pushed, licence, stars = (fact.value[key] for key in ("pushed_at", "license", "stars"))
        days = pushed and (epoch_of(fact.observed_at or "") - epoch_of(pushed)) / 86_400
        points = next((p for most, p in weights.RECENCY_POINTS if pushed and days <= most), 0)
        yield "recency", _OBSERVED, points, f"last pushed to: {(pushed or 'never')[:10]}"
        yield _whether("licence", bool(licence), licence or "none is recognised")
        yield "stars", _OBSERVED, _stepped(stars, weights.STAR_POINTS), count(stars, "star")
        return
    yield from ((name, *lacking) for name in ("recency", "licence", "stars"))


def _of_lists(dossier: Dossier, identity: Identity) -> Iterator[_Factor]:
    foreign = set(map(remote_subject, identity.foreign_remotes if identity.namespace else ()))
    cited = dossier.get(Kind.CITATIONS, dossier.entry.name).value
    if cited is None:
        yield "citations", _UNKNOWN, 0, "the operator has named no list"
    else:
        own = {Kind.REGISTRY: True, Kind.REPOSITORY: identity.owns_repository, Kind.REMOTE: True}
        lists = {
            c["source"] for c in cited["cited"] if own[c["kind"]] and c["subject"] not in foreign
        }
        points = _stepped(len(lists), weights.CITATION_POINTS)
        yield "citations", _OBSERVED, points, f"cited by {', '.join(sorted(lists)) or 'no list'}"
    remotes = dossier.needed(Kind.REMOTE)
    if not (remotes and dossier.entry.in_registry):
        yield "listings", _NOT_APPLICABLE, 0, "it is not a registry entry with a remote"
    elif cards := [site for fact in remotes for site in dig(fact.value, "cards") or ()]:
        yield _whether("listings", True, f"named by the card of {cards[0]}")
    else:
        yield _whether("listings", None, "no card that was read names it")


def _stepped(number: int, steps: tuple[tuple[int, int], ...]) -> int:
    return next((points for least, points in steps if number >= least), 0)


def _penalties(identity: Identity) -> Iterator[Json]:
    if identity.look_alike:
        name, brand = "brand_impersonation", identity.look_alike.brand
        caution = f"Its namespace looks like {brand.name}'s, and is not a known one of theirs."
    elif claimed := identity.poses_as or identity.borrows_from:
        name = "brand_claim_without_identity"
        caution = f"It uses the name or address of {claimed.name}, but not from their namespace."
    else:
        return
    yield {"penalty": name, "points": -weights.PENALTIES[name][0], "caution": caution}
