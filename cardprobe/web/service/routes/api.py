"""The REST API."""

from typing import Annotated, TypeVar

from fastapi import APIRouter, HTTPException, Path, Query

from cardprobe.store.monitor import directory_events as events
from cardprobe.store.monitor import directory_history as history
from cardprobe.store.monitor import directory_listings as listings
from cardprobe.store.monitor.directory import Snapshot
from cardprobe.web.service import models, records
from cardprobe.web.service.event_models import Events
from cardprobe.web.service.models import Page
from cardprobe.web.service.queries import MAX_SEQ, Cursor, CursorQuery, Paging, PagingQuery, Search
from cardprobe.web.service.site import ThisSite

router = APIRouter(
    prefix="/api/v1",
    responses={
        "4XX": {"model": models.Problem, "description": "A bad parameter or an unknown id"},
        503: {"model": models.Problem, "description": "The ledger can't be read"},
    },
)
Id = Annotated[str, Path(alias="id")]
_Item = TypeVar("_Item")


class Listings(Page[models.Listing | models.OptedOut]):
    pass


@router.get("/endpoints")
def list_endpoints(site: ThisSite, search: Annotated[Search, Query()]) -> Listings:
    with site.reading() as ledger:
        total = sum(listings.count_by_status(ledger, search.filter).values())
        items = records.find(ledger, search)
    return Listings(items=items, total=total, page=search.page, per_page=search.per_page)


@router.get("/endpoints/{id}")
def get_endpoint(site: ThisSite, key: Id) -> models.Endpoint | models.OptedOut:
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        return records.endpoint(ledger, row, history.observations(ledger, row["id"]))


@router.get("/endpoints/{id}/observations")
def list_observations(site: ThisSite, key: Id, paging: PagingQuery) -> Page[models.Observation]:
    """The newest first. Older ones survive only in their day's sums, unless corrected."""
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        seen = history.observations(ledger, row["id"], *paging.window)
        total = history.count(ledger, row["id"], "observations")
    return _page([records.observation(row, each) for each in seen], total, paging)


@router.get("/endpoints/{id}/days")
def list_days(site: ThisSite, key: Id, paging: PagingQuery) -> Page[models.Day]:
    """One item for each UTC day and vantage, the newest first."""
    with site.reading() as ledger:
        endpoint = records.row_of(ledger, key)["id"]
        days = [records.day(sums) for sums in history.days(ledger, endpoint, *paging.window)]
        return _page(days, history.count(ledger, endpoint, "days"), paging)


@router.get("/endpoints/{id}/corrections")
def list_corrections(site: ThisSite, key: Id, paging: PagingQuery) -> Page[models.Correction]:
    """The newest first."""
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        total = history.count(ledger, row["id"], "corrections")
        return _page(records.corrections(ledger, row, *paging.window), total, paging)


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


def _page(items: list[_Item], total: int, paging: Paging) -> Page[_Item]:
    return Page(items=items, total=total, page=paging.page, per_page=paging.per_page)


def _events(ledger: Snapshot, cursor: Cursor, key: str | None = None) -> Events:
    lines = events.after(ledger, cursor.after, cursor.limit, key)
    last = lines[-1]["seq"] if lines else cursor.after
    return Events(items=records.events(lines), next_after=last)
