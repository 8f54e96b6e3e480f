"""Which service can give a fact, and the lookup that gets it."""

from collections.abc import Mapping
from dataclasses import dataclass

from cardprobe.census.facts import Kind, Need, is_on_github, package_of
from cardprobe.census.sources import github, npm, osv, pypi
from cardprobe.census.sources.asking import Lookup
from cardprobe.census.sources.index import Found, Index
from cardprobe.config import Config
from cardprobe.jsontext import Json
from cardprobe.urls import parse_url

GITHUB, NPM, PYPI, OSV = "GitHub", "npm", "PyPI", "OSV"


@dataclass(frozen=True, slots=True)
class Question:
    need: Need
    base: str
    source: str
    lookup: Lookup[Json]


def service_for(need: Need) -> str | None:
    kind, subject = need
    if kind == Kind.REPOSITORY:
        return GITHUB if is_on_github(subject) else None
    if kind == Kind.PACKAGE:
        return {"npm": NPM, "pypi": PYPI}.get(package_of(subject).registry)
    return {Kind.OWNER: GITHUB, Kind.ADVISORIES: OSV}.get(kind)


def question(need: Need, config: Config, indexes: Mapping[str, Index | None]) -> Question | None:
    """None for a package with no index."""
    kind, subject = need
    base, token = config.github_url, config.github_token
    if kind == Kind.REPOSITORY:
        lookup = github.repository(base, token, subject)
        return Question(need, base, f"{base}/repos/{subject}", lookup)
    if kind == Kind.OWNER:
        return Question(need, base, f"{base}/orgs/{subject}", github.owner(base, token, subject))
    package, base = package_of(subject), config.osv_url
    if kind == Kind.ADVISORIES:
        return Question(need, base, osv.query_url(base), osv.advisories(base, package))
    if (index := indexes.get(package.name.partition("/")[0], indexes.get(""))) is None:
        return None
    reader = npm if package.registry == "npm" else pypi
    source = reader.document_url(index, package.name)
    if index.found == Found.MIRROR:  # some have a key in their path, and sources are published
        source = parse_url(index.url).origin
    return Question(need, index.url, source, reader.package(index, package))
