"""The service's own server card and AI Catalog, served wherever a reader looks for them."""

import json
import re
from collections.abc import Callable

from fastapi import APIRouter, Request, Response

from cardprobe import __version__
from cardprobe.cards.check.subject import SERVER_CARD
from cardprobe.cards.discovery import CATALOG_PATH, CLASSIC_PATHS
from cardprobe.cards.fetch import CARD_MEDIA_TYPE
from cardprobe.cards.validity import SCHEMA_URL
from cardprobe.core.jsontext import Json
from cardprobe.core.urls import target_of
from cardprobe.serve.mcp import endpoint
from cardprobe.serve.site import Site, ThisSite

PATH = endpoint.PATH + SERVER_CARD
PATHS = (PATH, CATALOG_PATH, *CLASSIC_PATHS)
TITLE = "cardprobe census"
DESCRIPTION = "Search MCP servers, see the facts behind their trust scores, and preflight them."

_PRODUCT = "cardprobe"
_LONGEST_NAMESPACE = 190
router = APIRouter(include_in_schema=False)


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
    """Returns the domain of --base-url, so that the server has one name however it is reached."""
    target = target_of(site.base_url or "")
    if target is None or target.is_address:
        return "localhost"
    return re.sub(r"[^a-z0-9.-]", "-", target.host)


def _publish(path: str, media_type: str, make: Callable[[Site, str], Json]) -> None:
    @router.get(path)
    def published(request: Request, site: ThisSite) -> Response:
        return Response(json.dumps(make(site, site.address(request))), media_type=media_type)


_publish(PATH, CARD_MEDIA_TYPE, server_card)
_publish(CATALOG_PATH, "application/ai-catalog+json", catalog)
for _path in CLASSIC_PATHS:  # their readers predate the card's own media type
    _publish(_path, "application/json", server_card)
