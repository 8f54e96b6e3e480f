import re
import time

import pytest

from tests.sdk_servers import sdk_servers
from tests.testbed.client import curl

HEADERS = ["Content-Type: application/json", "Accept: application/json, text/event-stream"]
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


@pytest.fixture(scope="module")
def servers():
    with sdk_servers() as started:
        yield started


def send(servers, mode, message=None, *, url=None, headers=HEADERS, **options):
    url = url or servers.url(mode)
    return curl(servers.ports[mode], servers.ca_file, url, message, headers=headers, **options)


def settles_at_zero(servers, mode):
    deadline = time.monotonic() + 5
    while servers.open_sessions(mode) and time.monotonic() < deadline:
        time.sleep(0.01)
    return servers.open_sessions(mode) == 0


@pytest.mark.parametrize(
    ("mode", "media_type"), [("stateful", "text/event-stream"), ("json", "application/json")]
)
def test_a_session_is_counted_until_it_is_deleted(servers, mode, media_type):
    got = send(servers, mode, INITIALIZE)
    assert f"sdk-{mode}".encode() in got.body
    assert media_type in got.head
    assert servers.open_sessions(mode) == 1
    session = re.search(r"mcp-session-id: \w+", got.head)[0]
    assert send(servers, mode, method="DELETE", headers=[session]).status == 200
    assert settles_at_zero(servers, mode)


def test_the_stateless_server_lists_two_tools_with_no_session(servers):
    got = send(servers, "stateless", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    assert re.findall(rb'"name":"(\w+)"', got.body) == [b"search", b"fetch"]
    assert servers.open_sessions("stateless") == 0


def test_the_challenge_leads_to_the_authorization_server(servers):
    got = send(servers, "auth", INITIALIZE)
    assert got.status == 401
    resource = send(servers, "auth", url=re.search(r'resource_metadata="(.+?)"', got.head)[1]).json
    assert resource["resource"] == servers.url("auth")
    (issuer,) = resource["authorization_servers"]
    document = send(servers, "auth", url=f"{issuer}/.well-known/oauth-authorization-server").json
    assert document["issuer"] == issuer


def test_the_legacy_server_names_its_endpoint_on_a_get(servers):
    assert send(servers, "sse", INITIALIZE).status == 405
    assert send(servers, "sse", timeout=1).body.startswith(b"event: endpoint")
    assert settles_at_zero(servers, "sse")


def test_the_servers_exit_when_their_parent_is_gone():
    with sdk_servers() as orphaned:
        orphaned.process.stdin.close()
        assert orphaned.process.wait(timeout=10) == 0
