"""The entries of an AI Catalog that lead to cards."""

import re
from dataclasses import dataclass
from typing import Any

from cardprobe.jsontext import dig
from cardprobe.urls import join_url

_MCP_TYPE = re.compile(r"\bmcp\b", re.IGNORECASE)
_MAJOR_VERSION = re.compile(r"v?([0-9]{1,9})")
_NEWEST_MAJOR = 1


@dataclass(frozen=True, slots=True)
class Entry:
    is_catalog: bool
    url: str | None
    data: Any
    """The document itself, if the entry holds it inline."""


def is_catalog(document: Any) -> bool:
    return isinstance(dig(document, "entries"), list)


def is_too_new(catalog: Any) -> bool:
    major = _MAJOR_VERSION.match(str(dig(catalog, "specVersion")))
    return bool(major and int(major[1]) > _NEWEST_MAJOR)


def entries(catalog: Any, catalog_url: str) -> list[Entry]:
    """Cards and nested catalogs, in order."""
    found = []
    for entry in catalog["entries"] if is_catalog(catalog) else ():
        media_type = str(dig(entry, "type") or dig(entry, "mediaType"))
        nested = "ai-catalog" in media_type.lower()
        url, data = dig(entry, "url"), dig(entry, "data")
        if not (nested or _MCP_TYPE.search(media_type)):
            continue
        if isinstance(data, dict):
            found.append(Entry(nested, None, data))
        elif isinstance(url, str) and url.strip():
            found.append(Entry(nested, join_url(catalog_url, url), None))
    return found
