"""A server's card: the same on the terminal, on the pages, in the API and from the MCP tools."""

from dataclasses import asdict

from cardprobe.census.facts import Dossier, Fact, Kind
from cardprobe.census.findings import remote_state
from cardprobe.census.health import health_of, is_live, is_verified
from cardprobe.census.identity import Identity
from cardprobe.census.trust import own_stars, trust_of
from cardprobe.jsontext import Json, dig

_CLAIMS = ("title", "description", "version", "status", "website", "repository")


def card_of(dossier: Dossier, identity: Identity | None = None) -> Json:
    entry, identity = dossier.entry, identity or Identity(dossier)
    if dossier.opted_out:
        return {"name": entry.name, "opted_out": True}
    health = health_of(dossier)
    return {
        "name": entry.name,
        "opted_out": False,
        **{name: getattr(entry, name) for name in _CLAIMS},
        "in_registry": entry.in_registry,
        "verified": bool(is_verified(dossier)),
        "first_party": identity.first_party[0],
        "first_party_reason": identity.first_party[1],
        "health": health.word,
        "health_issues": health.issues,
        "health_notes": health.notes,
        **trust_of(dossier, identity, health),
        "stars": own_stars(identity),
        "remotes": [_remote(fact) for fact in dossier.needed(Kind.REMOTE)],
        "packages": [asdict(package) for package in entry.packages],
        "facts": [fact.to_json() for fact in dossier.facts],
    }


def merit_of(card: Json) -> tuple[int, int]:
    """Trust and stars, by which hits are ordered. One that opted out comes after every other."""
    return card.get("trust_score", -1), card.get("stars") or 0


def _remote(fact: Fact) -> Json:
    return {
        "url": fact.subject,
        "alive": is_live(fact),
        "reading": remote_state(fact),
        **{name: dig(fact.value, name) for name in ("state", "revision", "alive_at", "endpoint")},
    }
