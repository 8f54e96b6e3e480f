"""What is asked, in what order, and when the asking stops."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardprobe.protocol.states import REASONS
from cardprobe.wire import Failure
from tests.protocol.fakes import (
    DISCOVER,
    HEALTHY,
    INITIALIZE,
    MODERN,
    NEWEST,
    NOTIFY,
    OLDER,
    ORIGIN,
    STREAM,
    TOOLS,
    URL,
    Talk,
    discovered,
    error,
    failed,
    greeting,
    http,
    result,
    streamed,
    tools,
)

BOT_FILTER = http(403, headers={"cf-mitigated": "challenge"})
HANDSHAKE = [DISCOVER, INITIALIZE, NOTIFY]


def session(name):
    return {"mcp-session-id": name}


def closed(talk):
    return [ask.headers["Mcp-Session-Id"] for ask in talk.sent("DELETE")]


def test_discovery_settles_it():
    talk = Talk(HEALTHY | {DISCOVER: discovered(MODERN)})
    assert talk.steps == [ask.headers["Mcp-Method"] for ask in talk.asks] == [DISCOVER, TOOLS]


def test_a_discovery_of_older_revisions_only_leads_to_a_handshake():
    assert Talk(HEALTHY | {DISCOVER: discovered(OLDER)}).steps == [*HANDSHAKE, TOOLS]


def test_the_session_and_the_agreed_revision_are_repeated():
    talk = Talk(HEALTHY | {INITIALIZE: greeting(headers=session("s"))})
    assert talk.steps == [*HANDSHAKE, TOOLS, "DELETE"]
    assert "MCP-Protocol-Version" not in talk.asks[1].headers
    later = {
        (a.headers["Mcp-Session-Id"], a.headers["MCP-Protocol-Version"]) for a in talk.asks[2:]
    }
    assert later == {("s", OLDER)}


@pytest.mark.parametrize(
    "reply",
    [
        http(429),
        BOT_FILTER,
        http(302),
        http(503, headers={"retry-after": "5"}),
        failed(Failure.RESET),
    ],
)
def test_nothing_follows_a_refusal_to_talk(reply):
    assert Talk(HEALTHY | {DISCOVER: reply}).steps == [DISCOVER]
    assert Talk(HEALTHY | {INITIALIZE: reply}).steps == [DISCOVER, INITIALIZE]


@pytest.mark.parametrize("reply", [http(400), http(429), BOT_FILTER, failed(Failure.TIMEOUT)])
def test_after_a_failed_notification_the_session_is_only_closed(reply):
    talk = Talk(HEALTHY | {INITIALIZE: greeting(headers=session("s")), NOTIFY: reply})
    assert talk.steps == [*HANDSHAKE, "DELETE"]


def test_the_second_offer_is_the_newest_listed():
    refusal = error(-32602, supported=["2024-11-05", OLDER, "2030-01-01"])
    talk = Talk(HEALTHY | {INITIALIZE: [refusal, greeting()]})
    assert talk.params(INITIALIZE, "protocolVersion") == [NEWEST, OLDER]
    assert talk["state"] == "open"


def test_there_is_no_third_offer():
    refusals = [error(-32602, supported=[version]) for version in (OLDER, "2024-11-05")]
    assert Talk(HEALTHY | {INITIALIZE: refusals}).steps.count(INITIALIZE) == 2


@pytest.mark.parametrize("reply", [error(-32602), greeting(status=400), greeting(id_=7)])
def test_only_a_refusal_that_lists_versions_draws_a_second_offer(reply):
    assert Talk(HEALTHY | {INITIALIZE: reply}).steps.count(INITIALIZE) == 1


def test_sessions_opened_on_refusals_are_closed_once_each():
    steps = DISCOVER, INITIALIZE, "GET"
    assert closed(Talk({step: http(400, headers=session(step)) for step in steps})) == list(steps)
    assert closed(Talk({step: http(400, headers=session("s")) for step in steps})) == ["s"]


def test_a_lock_on_the_tool_list_closes_the_session_and_looks_for_metadata():
    talk = Talk(HEALTHY | {INITIALIZE: greeting(headers=session("s")), TOOLS: http(401)})
    assert talk.steps == [*HANDSHAKE, TOOLS, "DELETE", "GET", "GET"]
    assert (talk["state"], talk["tools"]) == ("gated", None)


@pytest.mark.parametrize("status", [200, 400, 403, 404, 405, 406, 500])
def test_the_legacy_stream_is_tried_only_after_400_404_or_405(status):
    assert ("GET" in Talk({"POST": http(status)}).steps) == (status in (400, 404, 405))


@pytest.mark.parametrize(
    ("status", "location", "target_state"),
    [
        (307, "/mcp/", "open"),
        (308, "https://A.example:443/mcp/", "open"),
        (307, "/mcp", "moved"),
        (301, "/mcp/", None),
        (307, "http://a.example/mcp/", None),
        (307, "https://b.example/mcp/", None),
        (307, "https://[", None),
    ],
)
def test_only_a_307_or_308_on_the_same_origin_is_probed(status, location, target_state):
    talk = Talk(HEALTHY | {URL: http(status, headers={"location": location})})
    assert (talk["state"], talk["target_state"]) == ("moved", target_state)
    assert talk.steps.count(DISCOVER) == (2 if target_state else 1)


@pytest.mark.parametrize("unit", ["\n", "data:\n\n", "data:[jsonrpc\n\n", "[],", "<script"])
def test_a_reply_made_to_be_slow_to_read_is_not(unit):
    flood = unit * (256 * 1024 // len(unit))
    script = {"POST": http(200, flood, STREAM if "\n" in unit else None), "GET": http(400, flood)}
    started = time.process_time()
    assert Talk(script | {DISCOVER: http(400, flood)})["state"] == "absent"
    assert time.process_time() - started < 5


KEYS = (
    "protocolVersion supportedVersions capabilities tools serverInfo name nextCursor _meta "
    "resource issuer authorization_servers"
)
WORDS = st.sampled_from([MODERN, OLDER, URL, ORIGIN, "", "\ud800", "https://[", "\r\n"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=4,
)
STATUSES = st.sampled_from([101, 200, 202, 307, 400, 401, 402, 403, 404, 421, 429, 503, 999])
HEADERS = st.dictionaries(
    st.sampled_from(["location", "mcp-session-id", "www-authenticate", "retry-after"]),
    st.sampled_from(["/x", "//[", "1", "\xff", 'Bearer resource_metadata="/m"', ""]),
    max_size=2,
)
MESSAGES = st.one_of(
    st.builds(result, VALUES, id_=st.just("$ID") | VALUES),
    st.builds(error, st.just(-32022) | VALUES, VALUES, STATUSES, supported=VALUES),
    st.builds(greeting, VALUES, headers=HEADERS),
    st.builds(discovered, st.just(MODERN), VALUES),
    st.builds(tools, VALUES, nextCursor=VALUES),
)
DOCUMENTS = st.fixed_dictionaries(
    {"resource": WORDS, "issuer": WORDS, "authorization_servers": st.lists(WORDS)}
)
REPLIES = st.one_of(
    MESSAGES,
    MESSAGES.map(streamed),
    st.builds(http, STATUSES, st.binary(max_size=20), HEADERS, truncated=st.booleans()),
    st.builds(http, st.just(200), DOCUMENTS),
    st.builds(http, STATUSES, failure=st.sampled_from(Failure)),
    st.builds(failed, st.sampled_from(Failure)),
)
SCRIPTS = st.dictionaries(
    st.sampled_from([*HANDSHAKE, TOOLS, "GET", "DELETE"]), st.lists(REPLIES, min_size=1, max_size=2)
)


@settings(max_examples=200)
@given(SCRIPTS)
def test_any_replies_end_in_a_line_and_no_tool_is_called(script):
    talk = Talk(HEALTHY | script)
    assert REASONS[talk["reason"]].state == talk["state"]
    assert set(talk.steps) <= {*HANDSHAKE, TOOLS, "GET", "DELETE"}
    sent = {name.lower() for ask in talk.asks for name in ask.headers}
    assert sent.isdisjoint({"authorization", "cookie", "origin"})
