import pytest

from cardprobe.clients import rules
from cardprobe.clients.kinds import Result
from cardprobe.core.http import Failure
from cardprobe.monitor.events import describe
from cardprobe.monitor.schedule import DAY
from tests.clients import servers
from tests.clients.servers import ABSENT, GOOD, ISSUER, RESOURCE, TOOL, TRIGGERS, locked, modern
from tests.protocol.fakes import (
    DISCOVER,
    INITIALIZE,
    NOTIFY,
    OLDER,
    ORIGIN,
    TOOLS,
    error,
    failed,
    http,
    result,
)

NO_ITEMS, NULL_FIELD = TRIGGERS["array-without-items"], TRIGGERS["null-field"]
DOWN = {"POST": http(502)}
FAULTS = failed(Failure.TIMEOUT), http(502), http(429), error(-32603), failed(Failure.BUDGET_SPENT)
BROKE, MENDED = [("works", "limited")], [("limited", "works")]


def moves(probes, client="vscode"):
    """For each probe, how it changed that client's verdict."""
    return [
        [
            (c["from"], c["to"])
            for e in events
            for c in e.get("clients", ())
            if c["client"] == client
        ]
        for events in probes
    ]


def test_a_deploy_that_breaks_a_client_is_reported_at_once_and_so_is_its_repair(monitor):
    first, (broke,), again, (mended,) = monitor.play(GOOD, NO_ITEMS, NO_ITEMS, GOOD)
    assert first == again == []
    assert describe(broke) == (
        'is now limited in VS Code. In the tool search: An array has no "items".'
    )
    assert (broke["from"], broke["to"]) == ("works", "limited")
    assert [(d["id"], d["pointer"]) for d in broke["defects"]] == [
        ("array-without-items", "/result/tools/0/inputSchema/properties/a/anyOf/0")
    ]
    assert describe(mended) == "now works in VS Code"
    assert mended["clients"][0]["fixed"] == ["array-without-items"]


def test_a_break_during_an_outage_is_reported_when_it_ends(monitor):
    assert moves(monitor.play(GOOD, DOWN, DOWN, NO_ITEMS)) == [[], [], [], BROKE]


@pytest.mark.parametrize(
    "script",
    [NO_ITEMS, TRIGGERS["no-cache-hints"], TRIGGERS["modern-only"], locked()],
    ids=["handshake", "both eras", "modern only", "gate"],
)
def test_no_passing_failure_of_any_request_is_a_change(monitor, script):
    assert monitor.probe(script) == []
    for number in range(len(monitor.sent)):
        for fault in FAULTS:
            assert monitor.probe(script, later=DAY, faults={number: fault}) == []
            assert monitor.probe(script) == []
    assert monitor.probe(script, later=DAY) == []


def test_a_discovery_that_goes_on_failing_repairs_nothing(monitor):
    server = TRIGGERS["no-cache-hints"]
    assert monitor.play(server, *[server | {DISCOVER: http(502)}] * 3) == [[]] * 4
    assert monitor.probe(server, later=DAY) == []


def test_a_cut_list_repairs_nothing(monitor):
    cut = servers.listing([result({"tools": [TOOL], "nextCursor": "2"}), http(500)])
    assert monitor.play(NO_ITEMS, cut, cut, NO_ITEMS) == [[]] * 4


def test_a_shortcut_agrees_with_the_full_conversation(monitor):
    def only_older(request):
        sent = (request.body or b"").decode()
        if '"initialize"' in sent:
            return GOOD[INITIALIZE] if OLDER in sent else error(-32602, supported=[OLDER])
        return next((GOOD[step] for step in (NOTIFY, TOOLS) if step in sent), http(400))

    assert monitor.play(only_older, only_older) == [[], []] and DISCOVER not in monitor.sent
    assert monitor.probe(only_older, later=DAY) == [] and DISCOVER in monitor.sent


def test_a_dropped_handshake_is_seen_by_the_daily_conversation(monitor):
    assert monitor.play(modern(), TRIGGERS["modern-only"]) == [[], []]
    assert moves([monitor.probe(TRIGGERS["modern-only"], later=DAY)]) == [[("works", "fails")]]


def test_a_failed_handshake_hides_nothing_from_clients_that_discover(monitor):
    monitor.play(modern(), TRIGGERS["handshake-failed"], later=DAY)
    assert moves(monitor.play(TRIGGERS["no-cache-hints"]), "python-sdk") == [[("works", "fails")]]


@pytest.mark.parametrize("defect", ["repeated-cursor", "null-error"])
def test_a_fault_in_paging_or_framing_is_a_change(monitor, defect):
    probes = monitor.play(GOOD, TRIGGERS[defect])
    assert moves(probes, "typescript-sdk-1") == [[], [("works", "fails")]]


def test_a_refused_notification_is_a_change_and_a_failed_one_is_not(monitor):
    probes = monitor.play(*(GOOD | {NOTIFY: http(status)} for status in (202, 500, 404, 400)))
    assert moves(probes, "typescript-sdk") == [[], [], [], [("works", "fails")]]


def test_unknown_is_no_news_but_does_not_hide_the_next_break(monitor):
    probes = monitor.play(GOOD, NULL_FIELD, GOOD, NO_ITEMS, NULL_FIELD, NO_ITEMS, NULL_FIELD, GOOD)
    assert moves(probes) == [
        *([], [], [], BROKE),
        *([], [("unknown", "limited")], [], [("unknown", "works")]),
    ]


def test_a_lock_that_hides_a_broken_tool_repairs_nothing(monitor):
    assert monitor.play(NO_ITEMS, locked(), locked(), NO_ITEMS, NO_ITEMS) == [[]] * 5


def test_what_a_lock_uncovers_did_not_just_break(monitor):
    assert monitor.play(locked(), NO_ITEMS, NO_ITEMS) == [[]] * 3


def test_a_new_lock_that_troubles_a_client_takes_two_probes(monitor):
    gate = TRIGGERS["no-registration"]
    probes = monitor.play(GOOD, gate, GOOD, gate, gate, GOOD, GOOD)
    assert moves(probes) == [[], [], [], [], BROKE, [], MENDED]


def test_a_broken_sign_in_needs_no_second_probe(monitor):
    assert moves(monitor.play(locked(), locked(registration_endpoint=ABSENT))) == [[], BROKE]


def test_a_search_that_takes_several_probes_is_judged_at_its_end(monitor):
    probes = monitor.play(locked(), *[TRIGGERS["renamed-challenge"]] * 5)
    assert not probes[1] and [*filter(None, moves(probes, "python-sdk"))] == [[("works", "fails")]]


def test_a_document_that_moves_to_a_remembered_404_is_no_change(monitor):
    server = locked(
        jwks_uri=f"{ORIGIN}/keys",
        subject_types_supported=["public"],
        id_token_signing_alg_values_supported=["RS256"],
    )[ISSUER]
    gate = {"POST": http(401), RESOURCE.removesuffix("/mcp"): locked()[RESOURCE]}
    before = gate | {f"{ORIGIN}/.well-known/openid-configuration": server}
    after = gate | {ISSUER: server}
    assert monitor.play(*[before] * 3, *[after] * 4) == [[]] * 7


def test_one_lookup_without_ipv4_is_no_change(monitor):
    def traced(has_ipv4):
        return GOOD | {INITIALIZE: result(servers.HELLO, trace={"has_ipv4": has_ipv4})}

    probes = monitor.play(*map(traced, (True, False, True, False, False)))
    assert moves(probes, "claude") == [[], [], [], [], [("works", "fails")]]


def test_new_rules_start_a_new_baseline_with_a_full_conversation(monitor, monkeypatch, request):
    monitor.play(NO_ITEMS, NO_ITEMS)
    of_vscode = rules.all_clients()["vscode"].rules
    harsher = rules.Rule(Result.FAILS, "", "V", of_vscode["array-without-items"].checked)
    monkeypatch.setitem(of_vscode, "array-without-items", harsher)
    rules.rules_digest.cache_clear()
    request.addfinalizer(rules.rules_digest.cache_clear)
    assert monitor.probe(NO_ITEMS) == [] and DISCOVER in monitor.sent
    assert moves([monitor.probe(GOOD)]) == [[("fails", "works")]]
