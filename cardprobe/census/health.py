"""Signs of life, the Verified badge, and health. None means that it was not observed."""

from collections.abc import Iterable
from dataclasses import dataclass

from cardprobe.census.entry import Status
from cardprobe.census.facts import Dossier, Fact, Kind
from cardprobe.census.findings import Code, can_be_checked, of_upkeep, remote_state
from cardprobe.text import epoch_of

LIVE_KINDS = (Kind.REPOSITORY, Kind.PACKAGE, Kind.REMOTE)

_BENEFIT_OF_DOUBT_SECONDS = 48 * 3600


@dataclass(frozen=True, slots=True)
class Health:
    word: str
    issues: list[str]
    notes: list[str]


def is_live(fact: Fact) -> bool | None:
    value = fact.value
    if value is None:
        return None
    if fact.kind != Kind.REMOTE:
        return bool(value["exists"]) and not (value.get("archived") or value.get("deprecated"))
    if value["up"] is None:  # the latest probe learned nothing, so the one before stands a while
        silence = epoch_of(fact.attempted_at or "") - epoch_of(value["alive_at"])
        return silence <= _BENEFIT_OF_DOUBT_SECONDS or None
    return bool(value["alive"]) or (None if value["up"] else False)


def any_live(facts: Iterable[Fact]) -> bool | None:
    signs = set(map(is_live, facts))
    return True in signs or (None if None in signs else False)


def is_verified(dossier: Dossier) -> bool | None:
    if not dossier.entry.in_registry or dossier.entry.status == Status.DELETED:
        return False
    if dossier.listing.why_unknown:
        return None
    return _shows_life(dossier)


def health_of(dossier: Dossier) -> Health:
    found = [finding for finding in of_upkeep(dossier) if finding.code]
    gaps = [finding for finding in found if finding.code == Code.FACT_UNKNOWN]
    faults = [finding for finding in found if finding.code != Code.FACT_UNKNOWN]
    issues, notes = [f.reason for f in faults], [gap.reason for gap in gaps]
    remotes = dossier.needed(Kind.REMOTE)
    for fact in remotes:
        if not (live := is_live(fact)):
            said = f"{fact.subject} is not shown to be alive ({remote_state(fact)})"
            (notes if live is None else issues).append(said)
    if (
        len(issues) == 1
        and any_live(remotes)
        and faults
        and faults[0].code == Code.REPOSITORY_STALE
    ):
        notes.append(f"{issues.pop()}, but a remote is alive, so the server is still run")
    if issues:
        return Health("issues", issues, notes)
    lacking = any(can_be_checked(gap.facts[0]) for gap in gaps)
    return Health("healthy" if _shows_life(dossier) and not lacking else "unknown", [], notes)


def _shows_life(dossier: Dossier) -> bool | None:
    return any_live(fact for kind in LIVE_KINDS for fact in dossier.needed(kind))
