"""The directory's pages: the list, one endpoint, its events and its badge."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Query, Request, Response

from cardprobe.core.text import printable
from cardprobe.serve import logged, plots, records, words
from cardprobe.serve.census import answers
from cardprobe.serve.directory import events, listings
from cardprobe.serve.directory.snapshot import Status
from cardprobe.serve.models import Listing, OptedOut
from cardprobe.serve.queries import PageNumber, PageSearch
from cardprobe.serve.rendering import page, xml
from cardprobe.serve.shown_events import shown_events
from cardprobe.serve.site import Site, ThisSite

router = APIRouter(include_in_schema=False)
_CHANGES_SHOWN = 8
_COLOURS = {"good": "#17683c", "bad": "#a82a22", "unsure": "#7d5200", "plain": "#59616f"}
_LETTER_WIDTH = 6.4
_EVENTS_SHOWN = 20
_OLD_LINKS_KEPT = 500
_OBSERVATIONS_SHOWN = 10
_NO_EVENT = (
    "There is no such event in this directory. Either the link is wrong, or its endpoint has "
    "opted out, which erases its events."
)


@router.get("/")
def directory(site: ThisSite, search: Annotated[PageSearch, Query()]) -> Response:
    given = search.model_dump(mode="json", exclude_defaults=True)

    def link(**changes: object) -> str:
        parameters = (given | {"page": None} | changes).items()
        query = urlencode({name: value for name, value in parameters if value is not None})
        return f"{site.root}/?{query}".removesuffix("?")

    with site.reading() as ledger:
        tally, hidden = listings.tally(ledger, search.filters), 0
        if search.q and len(search.filters) > 1 and search.status != Status.RETIRED:
            hidden = listings.tally(ledger, {"q": search.q}).found - tally.found
        changes = [] if search.filters else events.newest(ledger, _CHANGES_SHOWN)
        return page(
            site,
            "directory.html",
            now=ledger.now,
            search=search,
            given=given,
            link=link,
            tally=tally,
            hidden=hidden,
            meanings=words.MEANINGS,
            up_names=words.UP_NAMES,
            up_meanings=words.UP_MEANINGS,
            last_page=max(1, -(-tally.found // search.per_page)),
            choices=listings.choices(ledger),
            listings=records.find(ledger, search, site.config.host_delay),
            events=shown_events(ledger, changes, evidence=False),
        )


@router.get("/endpoints/{key}")
def endpoint(request: Request, site: ThisSite, key: str) -> Response:
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        seen = records.observations(ledger, row)
        shown = records.endpoint(ledger, row, seen, site.config.host_delay)
        if isinstance(shown, OptedOut):
            return page(site, "opted_out.html", endpoint=shown)
        return page(
            site,
            "endpoint/page.html",
            now=ledger.now,
            address=site.address(request),
            endpoint=shown,
            host=row["host"],
            servers=answers.listing_endpoint(site, ledger, key),
            by_probe=plots.by_probe(seen, ledger.now),
            by_day=plots.by_day(shown.strip),
            events=shown_events(ledger, events.newest(ledger, _EVENTS_SHOWN, key), evidence=True),
            older=events.ids(ledger, row, _OLD_LINKS_KEPT, _EVENTS_SHOWN),
            observations=[records.observation(row, each) for each in seen[:_OBSERVATIONS_SHOWN]],
            corrections=list(records.corrections(ledger, row)),
        )


@router.get("/endpoints/{key}/events")
def endpoint_events(site: ThisSite, key: str, asked: Annotated[PageNumber, Query()]) -> Response:
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        if isinstance(shown := records.listing(ledger, row, site.config.host_delay), OptedOut):
            return page(site, "opted_out.html", endpoint=shown)
        skipped, total = (asked.page - 1) * _EVENTS_SHOWN, events.count(ledger, row)
        lines = events.newest(ledger, _EVENTS_SHOWN, key, skipped)
        return page(
            site,
            "events/history.html",
            endpoint=shown,
            host=row["host"],
            events=shown_events(ledger, lines, evidence=True),
            number=asked.page,
            last_page=max(1, -(-total // _EVENTS_SHOWN)),
            total=total,
        )


@router.get("/events/{event_id}")
def event(site: ThisSite, event_id: str) -> Response:
    with site.reading() as ledger:
        if not (found := shown_events(ledger, events.with_id(ledger, event_id), evidence=True)):
            raise HTTPException(404, _NO_EVENT)
        row = records.row_of(ledger, found[0].event["endpoint"])
        now = records.listing(ledger, row, site.config.host_delay)
        places = [logged.place_of(ledger, each.event["seq"]) for each in found]
        context = {"events": found, "places": places, "endpoint": now, "host": row["host"]}
        return page(site, "events/one.html", 200, **context)


@router.get("/badge/{key:whole}.svg")
def badge(request: Request, site: ThisSite, key: str) -> Response:
    """A badge for a README. It holds none of a stranger's text."""
    with site.reading() as ledger:
        rows = listings.by_public_id(ledger, [key] if key.isalnum() else [])
        shown = records.listing(ledger, rows[0], site.config.host_delay) if rows else None
    if shown is None:
        unknown = _badge(site, "unknown", "plain")
        # An image proxy may drop the body of a 404, while a script or a link checker needs one.
        asker = request.headers.get("accept", "") + request.headers.get("user-agent", "")
        unknown.status_code = 200 if "image/" in asker or "camo" in asker.lower() else 404
        unknown.headers["Vary"] = "Accept, Origin, User-Agent"
        return unknown
    text, tone = printable(words.label(shown), 40), words.tone(shown)
    if isinstance(shown, Listing) and shown.unconfirmed and not shown.status.is_past:
        text, tone = f"{text} (unconfirmed)", "unsure"
    return _badge(site, text, tone)


def _badge(site: Site, text: str, tone: str) -> Response:
    width = round(len(text) * _LETTER_WIDTH)
    return xml(site, "badge.svg", "image/svg+xml", text=text, width=width, colour=_COLOURS[tone])
