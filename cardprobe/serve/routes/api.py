"""The directory's REST API."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query

from cardprobe.core.jsontext import Json
from cardprobe.serve import models, records
from cardprobe.serve.directory import events, listings
from cardprobe.serve.directory.snapshot import Snapshot
from cardprobe.serve.models import Events, Item, Page
from cardprobe.serve.queries import MAX_SEQ, Cursor, CursorQuery, Paging, PagingQuery, Search
from cardprobe.serve.site import ThisSite

router = APIRouter(
    prefix="/api/v1",
    responses={
        "4XX": {"model": models.Problem, "description": "A bad parameter or an unknown id"},
        503: {"model": models.Problem, "description": "The ledger can't be read"},
    },
)
Id = Annotated[str, Path(alias="id")]


class Listings(Page[models.Listing | models.OptedOut]):
    pass


@router.get("/endpoints")
def list_endpoints(site: ThisSite, search: Annotated[Search, Query()]) -> Listings:
    with site.reading() as ledger:
        total = listings.tally(ledger, search.filters).found
        items = records.find(ledger, search, site.config.host_delay)
    return Listings(items=items, total=total, page=search.page, per_page=search.per_page)


@router.get("/endpoints/{id}")
def get_endpoint(site: ThisSite, key: Id) -> models.Endpoint | models.OptedOut:
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        seen = records.observations(ledger, row)
        return records.endpoint(ledger, row, seen, site.config.host_delay)


@router.get("/endpoints/{id}/observations")
def list_observations(site: ThisSite, key: Id, paging: PagingQuery) -> Page[models.Observation]:
    """The newest first. Older ones survive only in their day's sums, unless corrected."""
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        seen = records.observations(ledger, row, *paging.window)
        items = [records.observation(row, each) for each in seen]
        return _page(ledger, row, "observations", paging, items)


@router.get("/endpoints/{id}/days")
def list_days(site: ThisSite, key: Id, paging: PagingQuery) -> Page[models.Day]:
    """One item for each UTC day and vantage, the newest first."""
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        items = [
            models.Day(day=records.date_of(day), vantage=vantage, **asdict(sums))
            for day, vantage, sums in records.days(ledger, row, *paging.window)
        ]
        return _page(ledger, row, "days", paging, items)


@router.get("/endpoints/{id}/corrections")
def list_corrections(site: ThisSite, key: Id, paging: PagingQuery) -> Page[models.Correction]:
    """The newest first."""
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        items = list(records.corrections(ledger, row, *paging.window))
        return _page(ledger, row, "corrections", paging, items)


@router.get("/endpoints/{id}/events")
def list_endpoint_events(site: ThisSite, key: Id, cursor: CursorQuery) -> Events:
    """By rising `seq`."""
    with site.reading() as ledger:
        return _events(ledger, cursor, records.row_of(ledger, key)["public_id"])


@router.get("/events")
def list_events(site: ThisSite, cursor: CursorQuery) -> Events:
    """By rising `seq`."""
    with site.reading() as ledger:
        return _events(ledger, cursor)


@router.get("/events/{seq}/exchanges")
def list_event_exchanges(
    site: ThisSite, seq: Annotated[int, Path(ge=0, le=MAX_SEQ)]
) -> list[models.Exchange]:
    """The evidence for a change of state. Other events have none."""
    with site.reading() as ledger:
        if (kept := events.evidence(ledger, seq)) is None:
            raise HTTPException(404, "There is no such event in this directory.")
        return records.exchanges(ledger, kept)


def _page(ledger: Snapshot, row: Json, table: str, paging: Paging, items: list[Item]) -> Page[Item]:
    [(total,)] = ledger.rows(f"SELECT count(*) FROM {table} WHERE endpoint = :id", id=row["id"])
    return Page(items=items, total=total, page=paging.page, per_page=paging.per_page)


def _events(ledger: Snapshot, cursor: Cursor, key: str | None = None) -> Events:
    lines = events.after(ledger, cursor.after, cursor.limit, key)
    last = lines[-1]["seq"] if lines else cursor.after
    return Events(items=records.events(lines), next_after=last)
