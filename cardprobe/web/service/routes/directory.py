"""The front page: search, filters and the list."""

from dataclasses import replace
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response

from cardprobe.store.monitor import directory_events as events
from cardprobe.store.monitor import directory_listings as listings
from cardprobe.web.service import records
from cardprobe.web.service.queries import PageSearch
from cardprobe.web.service.rendering import page
from cardprobe.web.service.site import ThisSite

router = APIRouter(include_in_schema=False)
_CHANGES_SHOWN = 8


@router.get("/")
def directory(site: ThisSite, search: Annotated[PageSearch, Query()]) -> Response:
    asked = search.model_dump(mode="json", exclude_defaults=True)

    def link(**changes: object) -> str:
        parameters = (asked | {"page": None} | changes).items()
        query = urlencode({name: value for name, value in parameters if value is not None})
        return f"{site.root}/?{query}".removesuffix("?")

    filtered = search.filter != listings.Filter()
    with site.reading() as ledger:
        counts = listings.count_by_status(ledger, replace(search.filter, status=None))
        total = counts[search.status] if search.status else sum(counts.values())
        changes = [] if filtered else events.newest(ledger, _CHANGES_SHOWN)
        return page(
            site,
            "directory.html",
            now=ledger.now,
            search=search,
            asked=asked,
            filtered=filtered,
            link=link,
            counts=counts,
            total=total,
            last_page=max(1, -(-total // search.per_page)),
            choices=listings.choices(ledger),
            listings=records.find(ledger, search),
            events=records.events(changes),
        )
