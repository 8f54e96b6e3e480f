"""What each rule finds in a dossier. What a finding costs is for a policy to say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from cardprobe.census.entry import Status
from cardprobe.census.facts import CHECKED_REGISTRIES, Dossier, Fact, Kind, is_on_github, package_of
from cardprobe.census.identity import Identity
from cardprobe.jsontext import dig
from cardprobe.text import count, epoch_of

STALE_SECONDS = 365 * 86_400
_IDS_SHOWN = 3


class Code(StrEnum):
    ENTRY_DELETED = "entry_deleted"
    ENTRY_DEPRECATED = "entry_deprecated"
    BRAND_IMPERSONATION = "brand_impersonation"
    LOOK_ALIKE_NAMESPACE = "look_alike_namespace"
    NOT_FIRST_PARTY = "not_first_party"
    FIRST_PARTY_UNKNOWN = "first_party_unknown"
    REPOSITORY_GONE = "repository_gone"
    REPOSITORY_ARCHIVED = "repository_archived"
    REPOSITORY_STALE = "repository_stale"
    PACKAGE_MISSING = "package_missing"
    PACKAGE_DEPRECATED = "package_deprecated"
    PACKAGE_VERSION_WITHDRAWN = "package_version_withdrawn"
    ADVISORY = "advisory"
    FACT_UNKNOWN = "fact_unknown"
    NO_REMOTE_ALIVE = "no_remote_alive"


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    code: Code | None
    """None if all is well."""
    reason: str
    facts: Sequence[Fact] = ()
    turns: tuple[float, Code] | None = None
    """When time alone will make a good finding into another."""


def of_identity(dossier: Dossier, identity: Identity) -> Iterator[Finding]:
    facts = [dossier.listing, *dossier.of_kind(Kind.BRANDS)]
    code, reason = None, "the namespace imitates no protected brand"
    if like := identity.look_alike:
        code = Code.BRAND_IMPERSONATION if like.proven else Code.LOOK_ALIKE_NAMESPACE
        reason = f"the namespace looks like {like.brand.name}'s, and is not one of theirs"
    yield Finding("impersonation", code, reason, facts)
    verdict, reason = identity.first_party
    code = {True: None, False: Code.NOT_FIRST_PARTY, None: Code.FIRST_PARTY_UNKNOWN}[verdict]
    facts = [*facts, *dossier.needed(Kind.REPOSITORY), *dossier.needed(Kind.OWNER)]
    yield Finding("first_party", code, reason, facts)


def of_upkeep(dossier: Dossier, now: float | None = None) -> Iterator[Finding]:
    """With no `now`, each fact is judged as of when it was observed."""
    yield _of_listing(dossier)
    if not dossier.entry.repository:
        yield Finding("repository", None, "it claims no repository")
    for fact in dossier.needed(Kind.REPOSITORY):
        yield from _of_repository(fact, now)
    if not dossier.entry.packages:
        yield Finding("package", None, "it claims no package")
    yield from map(_of_package, dossier.needed(Kind.PACKAGE))
    if not dossier.needed(Kind.ADVISORIES):
        yield Finding("advisories", None, "it claims no npm or PyPI package")
    yield from map(_of_advisories, dossier.needed(Kind.ADVISORIES))


def of_liveness(dossier: Dossier, now: float, hours: float) -> Finding:
    facts = dossier.needed(Kind.REMOTE)
    if not facts:
        return Finding("liveness", None, "it claims no remote")
    seen = max((at for fact in facts if (at := dig(fact.value, "alive_at"))), default=None)
    if seen and (until := epoch_of(seen) + hours * 3600) >= now:
        reason = f"a remote was seen alive at {seen}"
        return Finding("liveness", None, reason, facts, (until, Code.NO_REMOTE_ALIVE))
    states = ", ".join(dict.fromkeys(map(remote_state, facts)))
    reason = f"no remote was seen alive in the last {hours:g} hours ({states})"
    return Finding("liveness", Code.NO_REMOTE_ALIVE, reason, facts)


def remote_state(fact: Fact) -> str:
    if fact.value is None:
        return why_unknown(fact)
    unproven = fact.value["up"] and not fact.value["alive"]
    return "an unproven gate" if unproven else f"{fact.value['state']}: {fact.value['reason']}"


def can_be_checked(fact: Fact) -> bool:
    if fact.kind == Kind.REPOSITORY:
        return is_on_github(fact.subject)
    return fact.kind != Kind.PACKAGE or package_of(fact.subject).registry in CHECKED_REGISTRIES


def why_unknown(fact: Fact) -> str:
    if can_be_checked(fact):
        return fact.why_unknown or "not asked yet"
    read = "repositories on GitHub" if fact.kind == Kind.REPOSITORY else "npm and PyPI packages"
    return f"only {read} are read"


def _unknown(rule: str, what: str, fact: Fact) -> Finding:
    return Finding(rule, Code.FACT_UNKNOWN, f"{what} unknown: {why_unknown(fact)}", [fact])


def _of_listing(dossier: Dossier) -> Finding:
    entry = dossier.entry
    codes = {Status.DELETED: Code.ENTRY_DELETED, Status.DEPRECATED: Code.ENTRY_DEPRECATED}
    code = codes.get(Status(entry.status))
    if dossier.listing.why_unknown and code != Code.ENTRY_DELETED:
        return _unknown("registry", "what the entry says now is", dossier.listing)
    message = f": {entry.status_message}" if code and entry.status_message else ""
    return Finding("registry", code, f"the entry is {entry.status}{message}", [dossier.listing])


def _of_repository(fact: Fact, now: float | None) -> Iterator[Finding]:
    def finding(code: Code | None, says: str, turns: tuple[float, Code] | None = None) -> Finding:
        return Finding("repository", code, f"{fact.subject} {says}", [fact], turns)

    if fact.value is None:
        yield _unknown("repository", f"{fact.subject} is", fact)
    elif not fact.value["exists"]:
        yield finding(Code.REPOSITORY_GONE, "is gone, or private")
    elif fact.value["archived"]:
        yield finding(Code.REPOSITORY_ARCHIVED, "is archived")
    elif (pushed := fact.value["pushed_at"]) is None:
        yield finding(Code.REPOSITORY_STALE, "has never been pushed to")
    elif (stale := epoch_of(pushed) + STALE_SECONDS) < (now or epoch_of(fact.observed_at or "")):
        yield finding(Code.REPOSITORY_STALE, f"has had no push since {pushed[:10]}")
    else:
        yield finding(None, f"was last pushed to on {pushed[:10]}", (stale, Code.REPOSITORY_STALE))


def _of_package(fact: Fact) -> Finding:
    package, value = package_of(fact.subject), fact.value
    if value is None:
        return _unknown("package", f"{package.key} is", fact)
    code, says = None, "is published"
    if not value["exists"]:
        code, says = Code.PACKAGE_MISSING, "is missing"
    elif value.get("deprecated"):
        code, says = Code.PACKAGE_DEPRECATED, f"is deprecated: {value['deprecated']}"
    elif value.get("yanked"):
        code, says = Code.PACKAGE_VERSION_WITHDRAWN, f"is yanked: {value['yanked']}"
    elif not value["has_version"]:
        code, says = Code.PACKAGE_VERSION_WITHDRAWN, f"has no version {package.version}"
    return Finding("package", code, f"{package.key} {says}", [fact])


def _of_advisories(fact: Fact) -> Finding:
    if fact.value is None:
        return _unknown("advisories", f"the advisories of {fact.subject} are", fact)
    if not (ids := fact.value["ids"]):
        return Finding("advisories", None, f"OSV has none for {fact.subject}", [fact])
    shown = ", ".join(ids[:_IDS_SHOWN]) + (", …" if len(ids) > _IDS_SHOWN else "")
    many = count(len(ids), "advisory", "advisories")
    reason = f"{fact.subject} has {many}, for any of its versions: {shown}"
    return Finding("advisories", Code.ADVISORY, reason, [fact])
