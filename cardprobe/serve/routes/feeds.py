"""Events for feed readers, and as JSON lines."""

import json
import uuid

from fastapi import APIRouter, Request, Response

from cardprobe.core.text import timestamp
from cardprobe.serve import records
from cardprobe.serve.directory import events
from cardprobe.serve.queries import CursorQuery
from cardprobe.serve.rendering import xml
from cardprobe.serve.shown_events import shown_events
from cardprobe.serve.site import ThisSite

router = APIRouter(include_in_schema=False)
_ENTRIES = 100


@router.get("/feed.atom")
def atom(request: Request, site: ThisSite, endpoint: str = "") -> Response:
    with site.reading() as ledger:
        url = records.row_of(ledger, endpoint)["url"] if endpoint else None
        lines = events.newest(ledger, _ENTRIES, endpoint or None)
        entries = shown_events(ledger, lines, evidence=False)
    return xml(
        site,
        "feed.xml",
        "application/atom+xml",
        address=site.address(request),
        key=endpoint,
        url=url,
        updated=entries[0].event["at"] if entries else timestamp(0),  # now would defeat the ETag
        events=entries,
        urn=lambda name: uuid.uuid5(uuid.NAMESPACE_URL, name).urn,
    )


@router.get("/events.jsonl")
def json_lines(site: ThisSite, cursor: CursorQuery) -> Response:
    with site.reading() as ledger:
        lines = events.after(ledger, cursor.after, cursor.limit)
    text = "".join(json.dumps(line) + "\n" for line in lines)
    return Response(text, media_type="application/x-ndjson")
