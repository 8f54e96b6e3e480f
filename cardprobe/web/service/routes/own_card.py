"""The service's own card and catalog, wherever a reader looks for them."""

import json
from collections.abc import Callable

from fastapi import APIRouter, Request, Response

from cardprobe.cards.discovery import CATALOG_PATH, CLASSIC_PATHS
from cardprobe.cards.fetch import CARD_MEDIA_TYPE
from cardprobe.digest import canonical_digest
from cardprobe.jsontext import Json
from cardprobe.web.service.mcp import card
from cardprobe.web.service.site import Site, ThisSite

router = APIRouter(include_in_schema=False)
_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET",
    "Access-Control-Allow-Headers": "Content-Type, If-None-Match",
    "Access-Control-Expose-Headers": "ETag",
    "Cache-Control": "public, max-age=3600",
}


def _publish(path: str, media_type: str, make: Callable[[Site, str], Json]) -> None:
    @router.api_route(path, methods=["GET", "OPTIONS"])
    def published(request: Request, site: ThisSite) -> Response:
        if request.method == "OPTIONS":
            return Response(status_code=204, headers=_HEADERS)
        document = make(site, site.address(request))
        headers = _HEADERS | {"ETag": f'"{canonical_digest(document)}"'}
        if headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(json.dumps(document), headers=headers, media_type=media_type)


_publish(card.PATH, CARD_MEDIA_TYPE, card.server_card)
_publish(CATALOG_PATH, "application/ai-catalog+json", card.catalog)
for _path in CLASSIC_PATHS:  # their readers predate the card's own media type
    _publish(_path, "application/json", card.server_card)
