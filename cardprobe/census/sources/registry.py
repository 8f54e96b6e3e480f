"""The MCP registry: a page of the listing, one entry, and a search."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from cardprobe.census.sources.asking import (
    MIB,
    Lookup,
    Unknown,
    api_ask,
    document_of,
    json_object,
    misshapen,
    of_type,
    within_origin,
)
from cardprobe.census.sources.limits import their_clock
from cardprobe.census.sources.rows import Row, read_row
from cardprobe.text import timestamp
from cardprobe.wire import Reply

MAX_PAGE_BYTES = 16 * MIB

_PAGE_SIZES = (100, 10, 1)
_SHORTEST_SEARCH = 3
_LATEST = {"version": "latest"}


class CursorRefused(Unknown):
    def __init__(self) -> None:
        super().__init__("it refused its own cursor", lasting=True)


@dataclass(frozen=True, slots=True)
class Page:
    rows: list[Row]
    cursor: str | None
    """Of the next page."""
    sent_at: str | None
    """By the registry's clock."""


def listing_url(base: str) -> str:
    return f"{base}/v0.1/servers"


def page(base: str, since: str | None, cursor: str | None) -> Lookup[Page]:
    # Deleting the latest version promotes an older one and leaves that one's time alone. So the
    # change shows only in a row that is not the latest, and changes are asked for in all versions.
    query = ({"updated_since": since} if since else _LATEST) | (
        {"cursor": cursor} if cursor else {}
    )
    reply = yield from _list(base, query)
    if cursor and reply.status in (400, 404, 410, 422):
        raise CursorRefused
    return _read_page(reply)


def latest(base: str, name: str) -> Lookup[Row | None]:
    """None if the registry says that it has no such server."""
    url = f"{listing_url(base)}/{quote(name, safe='')}/versions/latest?include_deleted=true"
    reply = yield from within_origin(api_ask(url, MAX_PAGE_BYTES))
    # A wrong path draws a 404 in the same form, which says "Endpoint not found".
    error = json_object(reply) or {}
    if (
        reply.status == 404
        and not reply.is_page
        and "endpoint" not in str(error.get("detail")).lower()
    ):
        if "server not found" not in str(error).lower():
            # Other registries word it otherwise. It is theirs if their listing is at this address.
            yield from search(base, name)
        return None
    row = read_row(document_of(reply))
    if row.name != name:
        raise misshapen()
    return row


def search(base: str, words: str) -> Lookup[list[Row]]:
    """The first page of the names that hold these words."""
    if len(words) < _SHORTEST_SEARCH:
        return []
    return _read_page((yield from _list(base, _LATEST | {"search": words}))).rows


def _list(base: str, query: dict[str, str]) -> Lookup[Reply]:
    for size in _PAGE_SIZES:
        encoded = urlencode({"limit": size, "include_deleted": "true", **query})
        reply = yield from within_origin(api_ask(f"{listing_url(base)}?{encoded}", MAX_PAGE_BYTES))
        if not reply.truncated:
            break
    return reply


def _read_page(reply: Reply) -> Page:
    document = document_of(reply)
    if "servers" not in document:
        raise misshapen()
    rows = [] if document["servers"] is None else of_type(document["servers"], list)
    cursor = of_type(document.get("metadata", {}), dict).get("nextCursor")
    if cursor is not None and not of_type(cursor, str).isprintable():
        raise misshapen()
    clock = their_clock(reply)
    return Page(list(map(read_row, rows)), cursor or None, timestamp(clock) if clock else None)
