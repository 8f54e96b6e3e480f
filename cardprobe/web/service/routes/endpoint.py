"""The page of one endpoint."""

from fastapi import APIRouter, Request, Response

from cardprobe.store.monitor import directory_events as events
from cardprobe.store.monitor import directory_history as history
from cardprobe.web.service import plots, records
from cardprobe.web.service.models import OptedOut
from cardprobe.web.service.rendering import page
from cardprobe.web.service.site import ThisSite

router = APIRouter(include_in_schema=False)
_EVENTS_SHOWN = 20
_OBSERVATIONS_SHOWN = 10


@router.get("/endpoints/{key}")
def endpoint(request: Request, site: ThisSite, key: str) -> Response:
    with site.reading() as ledger:
        row = records.row_of(ledger, key)
        seen = history.observations(ledger, row["id"])
        shown = records.endpoint(ledger, row, seen)
        if isinstance(shown, OptedOut):
            return page(site, "opted_out.html", endpoint=shown)
        changes = records.events(events.newest(ledger, _EVENTS_SHOWN + 1, key))
        return page(
            site,
            "endpoint/page.html",
            now=ledger.now,
            address=site.address(request),
            endpoint=shown,
            host=row["host"],
            by_probe=plots.by_probe(seen, ledger.now),
            by_day=plots.by_day(shown.strip),
            events=changes[:_EVENTS_SHOWN],
            has_older_events=len(changes) > _EVENTS_SHOWN,
            evidence={
                event.seq: records.exchanges(ledger, events.evidence(ledger, event.seq) or [])
                for event in changes[:_EVENTS_SHOWN]
            },
            observations=[records.observation(row, each) for each in seen[:_OBSERVATIONS_SHOWN]],
            corrections=records.corrections(ledger, row),
        )
