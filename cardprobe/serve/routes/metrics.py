"""Prometheus metrics, read from the ledger at each scrape."""

from collections.abc import AsyncIterator, Iterator
from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from cardprobe.serve.directory import alerts, events
from cardprobe.serve.directory.snapshot import Snapshot
from cardprobe.serve.directory.survey import Survey, survey
from cardprobe.serve.site import Site, ThisSite

PATH = "/metrics"
router = APIRouter(include_in_schema=False)
_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_PIECE_BYTES = 256 * 1024


@router.get(PATH)
async def metrics(site: ThisSite, endpoints: bool = True) -> Response:
    body = await site.scrapes[endpoints].get(partial(exposition, site, endpoints))

    async def pieces() -> AsyncIterator[bytes]:  # sent whole, each connection would copy it all
        for start in range(0, len(body), _PIECE_BYTES):
            yield body[start : start + _PIECE_BYTES]

    return StreamingResponse(pieces(), 200, {"Content-Length": str(len(body))}, _MEDIA_TYPE)


def exposition(site: Site, endpoints: bool = True) -> bytes:
    class Totals(Collector):
        def collect(self) -> Iterator[Gauge]:
            return _totals(ledger, found)

    with site.reading() as ledger:
        found = survey(ledger)
        return b"".join([generate_latest(Totals()), *(_each_endpoint(found) if endpoints else ())])


def _totals(ledger: Snapshot, found: Survey) -> Iterator[Gauge]:
    by_status = Gauge("cardprobe_endpoints", "Endpoints by status.", labels=["status"])
    for status, number in found.by_status.items():
        by_status.add_metric([status.value], number)
    yield by_status
    due, overdue = found.due, found.overdue_seconds
    yield Gauge("cardprobe_probes_due", "Watched endpoints whose probe is due.", due)
    yield Gauge("cardprobe_overdue_seconds", "The longest that a probe has been due.", overdue)
    pending = events.count_pending(ledger)
    yield Gauge("cardprobe_webhook_events_owed", "Events pending for the webhook.", pending)
    messages, failing, seconds = alerts.delivery(ledger)
    yield Gauge("cardprobe_alerts_pending", "Alerts that are yet to be delivered.", messages)
    yield Gauge("cardprobe_alert_destinations_failing", "Whose last delivery failed.", failing)
    yield Gauge("cardprobe_alerts_failing_seconds", "How long delivery has failed.", seconds)


def _each_endpoint(found: Survey) -> Iterator[bytes]:
    """Writes the text format itself: for 60,000 samples the library takes half a second."""
    ups, latencies, times = [], [], []
    for key, url, at, up, latency in found.latest_probes:
        escaped = url.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")
        labels = f'{{id="{key}",url="{escaped}"}}'
        times.append(f"{labels} {at / 1000}")
        if up is not None:
            ups.append(f"{labels} {up}.0")
        if latency is not None:
            latencies.append(f"{labels} {latency / 1000}")
    yield _gauge("up", "Whether the latest probe met a door. Absent if unknown or stale.", ups)
    yield _gauge("latency_seconds", "Of the latest probe, if it met a door.", latencies)
    yield _gauge("last_probe_timestamp_seconds", "When it was last probed.", times)


def _gauge(suffix: str, meaning: str, samples: list[str]) -> bytes:
    name = f"cardprobe_endpoint_{suffix}"
    heading = f"# HELP {name} {meaning}\n# TYPE {name} gauge"
    return f"\n{name}".join([heading, *samples]).encode() + b"\n"
