"""Facts, and which of them an entry needs.

A fact whose source answered has a `value` and `observed_at`. Any other is unknown. The values:

    registry    the entry
    repository  exists; and if so: full_name, archived, pushed_at, stars, license, homepage
    owner       verified_domain: that of a GitHub organisation, or null
    package     exists; and if so: has_version, deprecated, yanked, repository
    advisories  ids
    remote      state, reason, up, alive, alive_at, revision, endpoint, cards
    citations   cited: each with the kind and subject that was cited, and its source
    brands      brands: the protected ones that bear on the entry
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from cardprobe.census.entry import Entry, Package, github_repository
from cardprobe.jsontext import Json
from cardprobe.urls import probeable

CHECKED_REGISTRIES = ("npm", "pypi")
OPTED_OUT = "opted out"
GITHUB_NAMESPACE = "io.github."


class Kind(StrEnum):
    REGISTRY = "registry"
    REPOSITORY = "repository"
    OWNER = "owner"
    PACKAGE = "package"
    ADVISORIES = "advisories"
    REMOTE = "remote"
    CITATIONS = "citations"
    BRANDS = "brands"


Need = tuple[Kind, str]
"""A kind and a subject."""


@dataclass(frozen=True, slots=True)
class Fact:
    kind: str
    subject: str
    source: str | None = None
    """The URL that was asked, with no credentials, or a file's name."""
    value: Json | None = None
    observed_at: str | None = None
    attempted_at: str | None = None
    """Of the last try that failed. Beside `observed_at`, it means that a refresh did."""
    why_unknown: str | None = None

    def to_json(self, *, with_value: bool = True) -> Json:
        named = ((name, getattr(self, name)) for name in self.__slots__)
        return {n: v for n, v in named if v is not None and (with_value or n != "value")}


def package_subject(package: Package) -> str:
    return f"{package.key} {package.version}" if package.version else package.key


def package_of(subject: str) -> Package:
    """Of a package's or an advisory's subject."""
    key, _, version = subject.partition(" ")
    registry, _, name = key.partition(":")
    return Package(registry, name, version or None)


def repository_subject(url: str) -> str:
    """A bare `owner/name` must not pass for the repository of that name on GitHub."""
    return github_repository(url) or (url if "//" in url else f"//{url}")


def is_on_github(subject: str) -> bool:
    """Of a repository's subject."""
    return github_repository(f"github.com/{subject}") == subject


def remote_subject(url: str) -> str:
    """The URL that the monitor knows it by, if it can be probed."""
    target = probeable(url)
    return target.url if target else url


def github_owner(entry: Entry) -> str | None:
    namespace = entry.name.partition("/")[0].lower()
    if not namespace.startswith(GITHUB_NAMESPACE):
        return None
    return namespace.removeprefix(GITHUB_NAMESPACE).partition(".")[0]


def needs_of(entry: Entry) -> list[Need]:
    """Also those that no source can give, such as a repository that is not on GitHub."""
    return list(dict.fromkeys(_needs(entry)))


def _needs(entry: Entry) -> Iterator[Need]:
    if entry.repository:
        yield Kind.REPOSITORY, repository_subject(entry.repository)
    if entry.remotes and (owner := github_owner(entry)):
        yield Kind.OWNER, owner
    for package in entry.packages:
        yield Kind.PACKAGE, package_subject(package)
        if package.registry in CHECKED_REGISTRIES:
            yield Kind.ADVISORIES, package.key
    for url in entry.remotes:
        yield Kind.REMOTE, remote_subject(url)


class Dossier:
    """All the facts about one server. Every judgement is a function of this alone."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self.facts = list(facts)
        self._by_need = {(fact.kind, fact.subject): fact for fact in self.facts}
        self.listing = self.of_kind(Kind.REGISTRY)[0]

    @cached_property
    def entry(self) -> Entry:
        return Entry.from_json(self.listing.value or {})

    @property
    def opted_out(self) -> bool:
        return any(fact.why_unknown == OPTED_OUT for fact in self.of_kind(Kind.REMOTE))

    def get(self, kind: Kind, subject: str) -> Fact:
        return self._by_need.get((kind, subject)) or Fact(kind.value, subject)

    def of_kind(self, kind: Kind) -> list[Fact]:
        return [fact for fact in self.facts if fact.kind == kind]

    def needed(self, kind: Kind) -> list[Fact]:
        """One for each that the entry needs, known or not."""
        return [self.get(*need) for need in self._needs if need[0] == kind]

    @cached_property
    def _needs(self) -> list[Need]:
        return needs_of(self.entry)
