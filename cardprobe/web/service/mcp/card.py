"""The service's own server card and AI Catalog."""

import re

from cardprobe import __version__
from cardprobe.cards.check.subject import SERVER_CARD
from cardprobe.cards.fetch import CARD_MEDIA_TYPE
from cardprobe.cards.validity import SCHEMA_URL
from cardprobe.jsontext import Json
from cardprobe.urls import target_of
from cardprobe.web.service.mcp import endpoint
from cardprobe.web.service.site import Site

PATH = endpoint.PATH + SERVER_CARD
TITLE = "cardprobe census"
DESCRIPTION = "Search MCP servers, see the facts behind their trust scores, and preflight them."

_PRODUCT = "cardprobe"
_LONGEST_NAMESPACE = 190


def name_of(site: Site) -> str:
    namespace = ".".join(reversed(_domain(site).split(".")))
    return f"{namespace[:_LONGEST_NAMESPACE]}/{_PRODUCT}"


def server_card(site: Site, address: str) -> Json:
    url, revisions = address + endpoint.PATH, endpoint.load_sdk().REVISIONS
    return {
        "$schema": SCHEMA_URL,
        "name": name_of(site),
        "version": __version__,
        "title": TITLE,
        "description": DESCRIPTION,
        "websiteUrl": f"{address}/search",
        "remotes": [
            {"type": "streamable-http", "url": url, "supportedProtocolVersions": revisions}
        ],
        "url": url,  # for readers that predate `remotes`
    }


def catalog(site: Site, address: str) -> Json:
    entry = {
        "identifier": f"urn:air:{_domain(site)}:mcp:{_PRODUCT}",
        "displayName": TITLE,
        "description": DESCRIPTION,
        "version": __version__,
        "type": CARD_MEDIA_TYPE,
        "url": address + PATH,
    }
    return {"specVersion": "1.0", "entries": [entry]}


def _domain(site: Site) -> str:
    """Never from the request: the server has one name, however it is reached."""
    target = target_of(site.base_url or "")
    if target is None or target.is_address:
        return "localhost"
    return re.sub(r"[^a-z0-9.-]", "-", target.host)
