"""Prometheus metrics, read from the ledger at each scrape."""

from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from cardprobe.store.monitor import directory_events as events
from cardprobe.store.monitor import directory_listings as listings
from cardprobe.store.monitor.directory import Snapshot
from cardprobe.web.service.site import ThisSite

router = APIRouter(include_in_schema=False)
_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@router.get("/metrics")
def metrics(site: ThisSite, endpoints: bool = True) -> Response:
    with site.reading() as ledger:
        gauges = [*_totals(ledger), *(_each_endpoint(ledger) if endpoints else ())]
    registry = CollectorRegistry()
    registry.register(_Ready(gauges))
    return Response(generate_latest(registry), media_type=_MEDIA_TYPE)


class _Ready(Collector):
    def __init__(self, gauges: list[Gauge]) -> None:
        self._gauges = gauges

    def collect(self) -> list[Gauge]:
        return self._gauges


def _totals(ledger: Snapshot) -> Iterator[Gauge]:
    by_status = Gauge("cardprobe_endpoints", "Endpoints by status.", labels=["status"])
    for status, number in listings.count_by_status(ledger, listings.Filter()).items():
        by_status.add_metric([status.value], number)
    yield by_status
    due, overdue = listings.backlog(ledger)
    yield Gauge("cardprobe_probes_due", "Watched endpoints whose probe is due.", due)
    yield Gauge("cardprobe_overdue_seconds", "The longest that a probe has been due.", overdue)
    owed = events.count_owed(ledger)
    yield Gauge("cardprobe_webhook_events_owed", "Events that the webhook has yet to take.", owed)


def _each_endpoint(ledger: Snapshot) -> Iterator[Gauge]:
    def gauge(name: str, meaning: str) -> Gauge:
        return Gauge(f"cardprobe_endpoint_{name}", meaning, labels=["id", "url"])

    ups = gauge("up", "Whether the latest probe met a door. Absent if unknown or stale.")
    latencies = gauge("latency_seconds", "Of the latest probe, if it met a door.")
    times = gauge("last_probe_timestamp_seconds", "When it was last probed.")
    for key, url, at, up, latency in listings.latest_probes(ledger):
        times.add_metric([key, url], at / 1000)
        if up is not None:
            ups.add_metric([key, url], up)
        if latency is not None:
            latencies.add_metric([key, url], latency / 1000)
    yield from (ups, latencies, times)
