import asyncio

import pycurl
import pytest

from cardprobe.testbed.bed import Testbed
from cardprobe.testbed.cases import scripted_cases
from cardprobe.testbed.reactor import installed_reactor
from tests.testbed.client import ask, in_asyncio_task, until

HELLO = [{"chunks": ["hello from $HOST"]}]


@pytest.mark.parametrize(
    ("url", "host", "hellos"),
    [
        ("https://Host.example/", "host.example", ["host.example"]),
        ("http://host.example/", "host.example", []),
        ("https://my_host.site.example/", "my_host.site.example", ["my_host.site.example"]),
        ("https://localhost:8443/", "localhost", ["localhost"]),
        ("https://127.0.0.1:8443/", "127.0.0.1", [None]),
    ],
)
@in_asyncio_task
async def test_one_port_serves_every_host_with_and_without_tls(bed, url, host, hellos):
    bed.add({"url": url, "routes": HELLO})
    assert (await ask(bed, url)).body == f"hello from {host}".encode()
    assert [name for name, _ in bed.handshakes] == hellos


@in_asyncio_task
async def test_unknown_hosts_answer_404_until_there_are_default_routes(bed):
    assert (await ask(bed, "https://a.example/")).status == 404
    bed.default_routes = [{"status": 200, "times": 1}]
    statuses = [(await ask(bed, f"https://{name}.example/")).status for name in "aba"]
    assert statuses == [200, 200, 404]


@in_asyncio_task
async def test_a_wrong_certificate_stops_the_client_until_the_host_is_replaced(bed):
    url = "https://host.example/"
    bed.add({"url": url, "routes": HELLO, "certificate": "wrong-name"})
    assert (await ask(bed, url)).error == pycurl.E_PEER_FAILED_VERIFICATION
    assert (len(bed.handshakes), bed.requests) == (1, [])
    bed.add({"url": url, "routes": HELLO})
    assert (await ask(bed, url)).status == 200


@in_asyncio_task
async def test_requests_are_logged_with_their_connection(bed):
    url, kept = "https://host.example/mcp?a=1", pycurl.Curl()
    await ask(bed, url, {"method": "ping"}, headers=["X-Twice: a", "X-Twice: b"], handle=kept)
    await ask(bed, url, handle=kept)
    await ask(bed, url)
    await ask(bed, "https://other.example/")
    first, second, third = bed.seen("host.example")
    assert (first.method, first.path, first.rpc) == ("POST", "/mcp?a=1", "ping")
    assert (first.body, first.headers["x-twice"]) == (b'{"method": "ping"}', "a, b")
    assert first.at <= first.ended <= second.at
    assert first.connection == second.connection != third.connection


@in_asyncio_task
async def test_going_offline_aborts_open_and_new_connections(bed):
    bed.default_routes = [{"when": {"path": "/held"}, "hold": True}, *HELLO]
    held = asyncio.create_task(ask(bed, "https://host.example/held"))
    await until(lambda: bed.requests)
    bed.go_offline()
    assert (await held).error == pycurl.E_RECV_ERROR
    assert (await ask(bed, "https://host.example/")).status == 0
    assert len(bed.handshakes) == 1
    bed.go_online()
    assert (await ask(bed, "https://host.example/")).status == 200


@in_asyncio_task
async def test_stopping_in_mid_answer_leaves_nothing_behind():
    reactor = installed_reactor()
    readers, timers = set(reactor.getReaders()), set(reactor.getDelayedCalls())
    async with Testbed(scripted_cases()) as bed:
        bed.default_routes = [{"delay": 20}]
        urls = ["https://silent.example/mcp", "https://slow.example/"]
        clients = asyncio.gather(*(ask(bed, url, {}) for url in urls))
        await until(lambda: len(bed.requests) == len(urls))
    assert set(reactor.getReaders()) <= readers
    assert set(reactor.getDelayedCalls()) <= timers
    assert not bed.ca_file.exists()
    assert all(request.ended for request in bed.requests)
    assert {got.error for got in await clients} == {pycurl.E_RECV_ERROR}
