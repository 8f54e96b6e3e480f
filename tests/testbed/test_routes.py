import asyncio
import base64

import pycurl
import pytest

from cardprobe.testbed.reactor import installed_reactor
from tests.testbed.client import ask, in_asyncio_task, until

URL = "https://host.example/mcp"


def script(bed, *routes):
    bed.add({"url": URL, "routes": routes})


@pytest.mark.parametrize(
    ("when", "matches"),
    [
        ({"method": "POST", "path": "/mcp", "rpc": "tools/list"}, True),
        ({"method": "GET", "path": "/mcp"}, False),
        ({"path": "/mcp?page=2"}, True),
        ({"path": "/mcp?page=3"}, False),
        ({"path": "/mcp/"}, False),
        ({"rpc": "initialize"}, False),
        ({"offered": "2025-06-18"}, True),
        ({"offered": "2024-11-05"}, False),
        ({"cursor": "next"}, True),
        ({"cursor": None}, False),
        ({"headers": {"Accept": "event-stream"}}, True),
        ({"headers": {"Accept": "html"}}, False),
        ({"headers": {"Authorization": ""}}, False),
    ],
)
@in_asyncio_task
async def test_everything_given_in_when_must_match(bed, when, matches):
    script(bed, {"when": when, "status": 200})
    params = {"protocolVersion": "2025-06-18", "cursor": "next"}
    message = {"method": "tools/list", "params": params}
    got = await ask(bed, f"{URL}?page=2", message, headers=["Accept: text/event-stream"])
    assert got.status == (200 if matches else 404)


def test_a_misspelt_condition_is_refused(bed):
    with pytest.raises(ValueError, match="cannot match on methd"):
        script(bed, {"when": {"methd": "GET"}})


@in_asyncio_task
async def test_a_used_up_route_falls_through(bed):
    script(bed, {"times": 2, "chunks": ["first $N"]}, {"chunks": ["second $N"]})
    bodies = [(await ask(bed, URL)).body for _ in range(3)]
    assert bodies == [b"first 1", b"first 2", b"second 1"]


@in_asyncio_task
async def test_placeholders_are_filled_once_and_headers_repeat(bed):
    script(bed, {"headers": {"Link": ["$HOST", "b"]}, "chunks": ["$ID at $HOST"]})
    got = await ask(bed, "https://host.example:8443/mcp", {"id": "$N"})
    assert got.body == b'"$N" at host.example'
    assert "Link: host.example\r\nLink: b\r\n" in got.head


@pytest.mark.parametrize("extra", [{}, {"encoding": "gzip"}])
@in_asyncio_task
async def test_every_kind_of_chunk_arrives_whole(bed, extra):
    binary = {"base64": base64.b64encode(b"\xff$N").decode()}
    script(bed, {"chunks": ["é", "", {"repeat": "abc", "times": 500_000}, binary], **extra})
    got = await ask(bed, URL)
    assert (got.error, got.body) == (None, "é".encode() + b"abc" * 500_000 + b"\xff$N")
    assert ("Content-Encoding: gzip" in got.head) == bool(extra)


@pytest.mark.parametrize(
    ("route", "status", "body", "error"),
    [
        ({"status": None}, 0, b"", pycurl.E_GOT_NOTHING),
        ({"chunks": ["part"], "reset": True}, 200, b"part", pycurl.E_RECV_ERROR),
        (
            {"headers": {"Content-Length": 9}, "chunks": ["part"]},
            200,
            b"part",
            pycurl.E_PARTIAL_FILE,
        ),
        ({"raw": True, "chunks": ["HTTP/1.0 418 Tea\r\n\r\n", "all"]}, 418, b"all", None),
        ({"status": 204, "chunks": ["ignored"]}, 204, b"", None),
    ],
)
@in_asyncio_task
async def test_ways_to_end_an_answer(bed, route, status, body, error):
    script(bed, route)
    got = await ask(bed, URL)
    assert (got.status, got.body, got.error) == (status, body, error)


@in_asyncio_task
async def test_a_held_answer_ends_when_the_client_leaves(bed):
    script(bed, {"chunks": ["part"], "hold": True})
    got = await ask(bed, URL, timeout=1)
    assert (got.body, got.error) == (b"part", pycurl.E_OPERATION_TIMEDOUT)
    await until(lambda: bed.requests[0].ended)
    assert bed.requests[0].ended - bed.requests[0].at > 0.1


@in_asyncio_task
async def test_delay_and_drip_add_up(bed):
    script(bed, {"delay": 0.1, "drip": 0.05, "chunks": ["a", "b", "c"]})
    got = await ask(bed, URL)
    assert got.body == b"abc"
    assert got.seconds >= 0.2


@in_asyncio_task
async def test_an_endless_body_waits_for_a_client_that_stops_reading(bed):
    script(bed, {"chunks": ["start", "x"], "endless": True})
    reader, writer = await asyncio.open_connection("127.0.0.1", bed.port)
    writer.write(b"GET /mcp HTTP/1.1\r\nHost: host.example\r\n\r\n")
    await reader.readuntil(b"start")
    # With no back-pressure there would always be a next write on the clock.
    await until(lambda: not installed_reactor().getDelayedCalls())
    assert (await reader.readexactly(20_000_000)).count(b"x") > 19_900_000
    writer.close()
    await until(lambda: bed.requests[0].ended)
