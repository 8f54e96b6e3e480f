"""With real TLS. Each certificate is valid now, and only the monitor's clock moves."""

import time
from datetime import UTC, datetime

import pytest

from cardprobe.engine.config import Config
from cardprobe.engine.net.client import Client
from cardprobe.engine.net.session import HostSession
from cardprobe.monitor.events import describe
from cardprobe.monitor.probe import probe
from cardprobe.monitor.schedule import DAY
from cardprobe.monitor.store.history import History
from cardprobe.monitor.store.vantages import own_vantage
from tests.harness import block
from tests.protocol.fakes import URL
from tests.scripts import mcp_server


@pytest.fixture
def shown(bed, monitor):
    """Probes a host whose certificate has that lifetime and that much left, in days."""
    bed.add({"url": URL, "routes": mcp_server()})
    client = Client(Config(connect_to=f"127.0.0.1:{bed.port}", ca_file=bed.ca_file))
    history, began = History(monitor.db, own_vantage(monitor.db, None)), int(time.time())

    def once(lifetime, left, days_later=0):
        ends = began + left * DAY
        dates = (datetime.fromtimestamp(t, UTC) for t in (ends - lifetime * DAY, ends))
        bed.certificates.set_validity(*dates)
        now, session = time.time() + days_later * DAY, HostSession(notes_hosts=True)
        conversation, reply = probe(monitor.list.take(monitor.id, now)), None
        try:
            while True:
                reply = block(client.fetch(conversation.send(reply), session=session))
        except StopIteration as done:
            assert done.value.line["state"] == "open"
            return history.record(monitor.id, done.value, 1, now)
        finally:
            session.hang_up()

    yield once
    block(client.close())
    bed.certificates.set_validity(None, None)


@pytest.mark.parametrize(
    ("lifetime", "renewed_with", "late"),
    [(398, 15, 13.9), (90, 29, 13.9), (45, 13, 7.4), (6.67, 2, 1.05), (0.5, 0.15, 0.05)],
)
def test_it_warns_only_once_the_usual_renewal_is_overdue(shown, lifetime, renewed_with, late):
    assert shown(lifetime, renewed_with) == []
    (event,) = shown(lifetime, late)
    assert event["days_left"] == int(late)


def test_each_certificate_behind_a_balancer_is_warned_of_once(shown):
    assert [len(shown(90, left)) for left in (10, 60, 10, 5, 10, 5)] == [1, 0, 0, 1, 0, 0]


def test_a_renewed_certificate_is_warned_of_near_its_own_end(shown):
    assert len(shown(90, 3)) == 1 and shown(90, 89) == []
    (event,) = shown(90, 89, days_later=78.5)
    assert describe(event) == f"the certificate expires in 10 days, on {event['expires'][:10]}"
