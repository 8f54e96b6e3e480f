"""OSV's advisories on a package's name, whatever the version."""

import json
from dataclasses import replace

from cardprobe.census.entry import Package
from cardprobe.census.sources import npm, pypi
from cardprobe.census.sources.asking import (
    MIB,
    Lookup,
    Unknown,
    api_ask,
    document_of,
    misshapen,
    of_type,
)
from cardprobe.census.sources.strings import text_of
from cardprobe.jsontext import Json

_MAX_PAGES = 50
# OSV matches names exactly. It files PyPI's under the normalised name, which a subject has.
_ECOSYSTEMS = {"npm": ("npm", npm.check_name), "pypi": ("PyPI", pypi.check_name)}


def query_url(base: str) -> str:
    return f"{base}/v1/query"


def advisories(base: str, package: Package) -> Lookup[Json]:
    ecosystem, check_name = _ECOSYSTEMS[package.registry]
    check_name(package.name)
    ask = api_ask(query_url(base), 48 * MIB, {"Content-Type": "application/json"})
    query: Json = {"package": {"name": package.name, "ecosystem": ecosystem}}
    ids: set[str] = set()
    for _ in range(_MAX_PAGES):
        page = document_of((yield replace(ask, method="POST", body=json.dumps(query).encode())))
        # No hits is `{}`. Any other object that lacks both keys is not OSV's answer.
        if page and not page.keys() & {"vulns", "next_page_token"}:
            raise misshapen()
        for record in of_type(page.get("vulns", []), list):
            if not (name := text_of(of_type(record, dict).get("id"), 200)):
                raise misshapen()
            if not record.get("withdrawn"):
                ids.add(name)
        if not (token := page.get("next_page_token")):
            return {"ids": sorted(ids)}
        query["page_token"] = of_type(token, str)
    raise Unknown("its pages do not end")
