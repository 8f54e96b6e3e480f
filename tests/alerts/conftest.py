import socket

import pytest
from apprise import NotifyBase
from requests.adapters import HTTPAdapter

from cardprobe.alerts import store
from cardprobe.alerts.courier import Courier
from cardprobe.alerts.model import Rules
from cardprobe.core.maintenance import parse_windows
from cardprobe.engine.net.destinations import open_destinations
from cardprobe.monitor.events import KINDS
from tests.alerts.services import Service
from tests.monitor.watcher import Watcher


@pytest.fixture(autouse=True)
def service(monkeypatch):
    """Gets every request that Apprise sends in this process, with the host first in its path."""
    started, send = Service(), HTTPAdapter.send

    def to_loopback(adapter, request, **options):
        if not request.url.startswith("http://127.0.0.1:"):
            request.url = f"http://{started.address}/{request.url.partition('://')[2]}"
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", to_loopback)
    monkeypatch.setattr(NotifyBase, "throttle", lambda *_, **__: None)
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "probe.example")
    yield started
    started.stop()


class Alerting(Watcher):
    """The monitor on the test's clock, with a courier for each destination."""

    couriers = ()

    def notify(self, *urls, kinds=KINDS, after=2, windows="", base="https://dir.example"):
        """As a restart with these settings."""
        destinations = open_destinations(urls)
        numbers = store.register(self.db, {d.url: d.name for d in destinations}, self.now)
        rules = Rules(frozenset(kinds), after, parse_windows(windows))
        self.couriers = [
            Courier(self.db, number, destination, rules, base)
            for number, destination in zip(numbers, destinations, strict=True)
        ]

    def tell(self):
        for courier in self.couriers:
            courier.decide(self.now, final=True)
            while courier.deliver(self.now, at_once=True):
                pass

    def rounds(self, number=1, routes=None):
        for _ in range(number):
            self.once(routes)
            self.tell()

    def minutes(self, number, until=lambda: False):
        """Runs without end, for this long. Returns the minutes that passed."""
        for step in range(number * 3):
            self.run_for(20)
            for courier in self.couriers:
                courier.decide(self.now)
                courier.deliver(self.now)
            if until():
                return step / 3
        return number


@pytest.fixture
def watch(bed, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_SCRYPT_COST", 2)
    started = Alerting(bed, tmp_path / "ledger.sqlite")
    yield started
    started.close()
