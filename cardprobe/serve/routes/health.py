"""`/healthz`, for a supervisor or a load balancer."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from cardprobe.core.text import timestamp
from cardprobe.monitor.store.last_probe import LAST_PROBE
from cardprobe.serve.directory import alerts
from cardprobe.serve.site import ThisSite

PATH = "/healthz"
router = APIRouter(include_in_schema=False)


@router.get(PATH)
def health(site: ThisSite) -> Response:
    """200 whenever the ledger can be read. Restarting `serve` would not mend a stopped `watch`."""
    with site.reading() as ledger:
        [(at,)] = ledger.rows(LAST_PROBE)
        pending, failing, _ = alerts.delivery(ledger)
    return JSONResponse(
        {
            "status": "ok",
            "last_probe_at": None if at is None else timestamp(at / 1000),
            "last_probe_age_seconds": None if at is None else max(0, (ledger.now - at) // 1000),
            "alerts_pending": pending,
            "alert_destinations_failing": failing,
        }
    )
