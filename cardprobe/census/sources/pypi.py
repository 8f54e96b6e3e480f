"""A project in the JSON API of a Python package index."""

import re
from urllib.parse import quote

from cardprobe.census.entry import Package, github_repository
from cardprobe.census.sources.asking import (
    MIB,
    Lookup,
    Unknown,
    api_ask,
    document_of,
    misshapen,
    of_type,
    unexpected,
    within_origin,
)
from cardprobe.census.sources.index import Found, Index
from cardprobe.census.sources.strings import text_of, url_of
from cardprobe.jsontext import Json, dig

_MAX_BYTES = 32 * MIB
_NAME = re.compile(r"(?=.{1,255}$)[a-z0-9]+(?:-[a-z0-9]+)*")
_VERSION = re.compile(r"[0-9A-Za-z][0-9A-Za-z.!+_-]*")
_SOURCE_LABELS = ("source", "sourcecode", "repository", "github", "code")


def check_name(name: str) -> None:
    """Of a normalised name."""
    if not _NAME.fullmatch(name):
        raise Unknown("no PyPI project can have this name", lasting=True)


def document_url(index: Index, name: str) -> str:
    return f"{index.url}/pypi/{quote(name, safe='')}/json"


def package(index: Index, claimed: Package) -> Lookup[Json]:
    check_name(name := claimed.name)
    version = None if claimed.version == "latest" else claimed.version
    if version and _VERSION.fullmatch(version):
        url = f"{index.url}/pypi/{name}/{quote(version, safe='')}/json"
        reply = yield from within_origin(api_ask(url, _MAX_BYTES))
        if reply.status != 404:
            info = _info(document_of(reply), name)
            return _value(info, [info], has_version=True)
    reply = yield from within_origin(api_ask(document_url(index, name), _MAX_BYTES))
    if reply.status == 404:
        missing = index.missing(reply)
        if index.found == Found.IN_SETTING:
            yield from _check_simple_index(index, name)
        return missing
    info = _info(document := document_of(reply), name)
    if version in (None, info.get("version")):
        return _value(info, [info], has_version=True)
    # Some indexes have no page for a version, and list the releases here.
    if files := dig(document, "releases", version or ""):
        return _value(info, [of_type(f, dict) for f in of_type(files, list)], has_version=True)
    index.vouch_for_absence("version")
    return _value(info, [info], has_version=False)


def _check_simple_index(index: Index, name: str) -> Lookup[None]:
    """An index with no JSON API answers 404 for every project."""
    reply = yield api_ask(f"{index.url}/simple/{name}/", 1024, {"Accept": "*/*"})
    if reply.ok or reply.redirects_to:
        raise Unknown("its simple index lists the package, but its JSON API doesn't", lasting=True)
    if reply.status != 404:
        raise unexpected(reply)


def _info(document: Json, name: str) -> Json:
    info = of_type(document.get("info"), dict)
    if Package("pypi", of_type(info.get("name", name), str)).key != Package("pypi", name).key:
        raise misshapen()
    return info


def _value(info: Json, files: list[Json], *, has_version: bool) -> Json:
    yanked = all(file.get("yanked") for file in files)
    return {
        "exists": True,
        "has_version": has_version,
        "deprecated": None,
        "yanked": (text_of(files[0].get("yanked_reason")) or "yanked") if yanked else None,
        "repository": _repository(info),
    }


def _repository(info: Json) -> str | None:
    links = info.get("project_urls")
    labelled = {
        re.sub(r"[\W_]", "", label).lower(): url_of(url)
        for label, url in (links.items() if isinstance(links, dict) else ())
    }
    homes = labelled.get("homepage"), url_of(info.get("home_page"))
    on_github = (url for url in homes if url and github_repository(url))
    return next(filter(None, [*map(labelled.get, _SOURCE_LABELS), *on_github]), None)
