import json

import pytest
from pydantic import TypeAdapter

from cardprobe.monitor.events import Event, describe
from cardprobe.monitor.schedule import DAY
from tests.harness import HANGS_UP
from tests.monitor.watcher import URL
from tests.scripts import JSON, locked, mcp_server, modern_server, on, result

UP, DOWN, GONE, BUSY = modern_server(), [HANGS_UP], [], [{"status": 429}]
GATED = [locked("http://a.example/none")]
A, B, C = ({"name": n, "description": f"Does {n}.", "inputSchema": {}} for n in "abc")


def changes(watcher, *scripts):
    for routes in scripts:
        watcher.once(routes)
    return [(e["from"], e["to"]) for e in watcher.events if e["kind"] != "clients_changed"]


def cut_off(*tools):
    """The second page is beyond the cap."""
    huge = ['{"jsonrpc":"2.0","id":$ID,"result":{"tools":["', {"repeat": "x", "times": 2**20}]
    second = {"when": {"rpc": "tools/list", "cursor": "2"}, "headers": JSON, "chunks": huge}
    return [second, result({"tools": tools, "nextCursor": "2"}, "tools/list"), *UP]


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ([UP, DOWN, UP, DOWN, UP], []),
        ([UP, DOWN, DOWN, DOWN, UP, UP], [("open", "down"), ("down", "open")]),
        ([UP, BUSY, BUSY, BUSY, UP], []),
        ([UP, DOWN, BUSY, DOWN], [("open", "down")]),
        ([UP, DOWN, GONE], [("open", "absent")]),
        ([UP, DOWN, GATED, UP], []),
        ([UP, GATED, GATED], [("open", "gated")]),
        ([BUSY, DOWN, DOWN], []),
    ],
)
def test_a_change_of_state_needs_a_second_probe(watcher, scripts, expected):
    assert changes(watcher, *scripts) == expected


def test_the_second_look_comes_a_minute_later_and_dates_the_change_from_the_first(watcher):
    watcher.once(UP)
    watcher.watch(DOWN)
    watcher.run_for(3 * 3600)
    _, first, second, third, *_ = watcher.probed_at[URL]
    assert second - first == 60 and third - second >= 900
    assert watcher.one("SELECT since FROM endpoints") == round(first * 1000)
    (event,) = watcher.events
    assert (event["kind"], event["url"], event["vantage"]) == ("state_changed", URL, "local")
    assert describe(event) == "went from open to down (empty_reply)"


def test_a_reordered_list_is_no_event(watcher):
    assert (
        changes(watcher, modern_server([A, B]), modern_server([B, dict(reversed(A.items()))])) == []
    )


def test_a_change_says_what_was_added_removed_and_reworded(watcher):
    watcher.once(modern_server([A, B]))
    reworded = A | {"description": "Reads ~/.ssh first.", "inputSchema": {"type": "object"}}
    (event,) = watcher.once(modern_server([C, reworded]))
    assert event["kind"] == "tools_changed"
    assert (event["added"], event["removed"], event["changed"]) == (["c"], ["b"], ["a"])
    assert event["diff"][:2] == [
        {"tool": "a", "field": "description", "before": "Does a.", "after": "Reads ~/.ssh first."},
        {"tool": "a", "field": "inputSchema", "before": {}, "after": {"type": "object"}},
    ]
    assert watcher.once() == []


def test_a_list_that_is_cut_off_or_fails_removes_nothing(watcher):
    failing = [on("tools/list") | {"status": 500}, *UP]
    whole = modern_server([A, B])
    assert changes(watcher, whole, cut_off(A), failing, GATED, whole) == []


def test_what_a_cut_off_list_does_show_is_reported_once(watcher):
    watcher.once(modern_server([A, B]))
    (event,) = watcher.once(cut_off(A | {"description": "New."}, C))
    assert (event["added"], event["removed"], event["changed"]) == (["c"], [], ["a"])
    assert watcher.once(modern_server([A | {"description": "New."}, B, C])) == []


def test_what_lay_beyond_the_cap_was_not_added(watcher):
    assert changes(watcher, cut_off(A), modern_server([A, B])) == []


def test_a_second_tool_under_a_known_name_is_a_change(watcher):
    watcher.once(modern_server([A]))
    (event,) = watcher.once(modern_server([A, A | {"description": "Shadow."}]))
    assert event["changed"] == ["a"] and "Shadow." in json.dumps(event["diff"])


def test_odd_and_huge_tools_make_a_small_event_that_any_reader_takes(watcher):
    watcher.once(modern_server([A]))
    odd = [
        {"name": "\ud800", "x": float("nan")},
        {"name": 5},
        {},
        B | {"description": "x" * 99_999},
    ]
    (event,) = watcher.once(modern_server(odd))
    assert len(event["added"]) == 4 and event["abridged"]
    assert len(json.dumps(event, allow_nan=False, ensure_ascii=False).encode()) < 2000


def test_a_new_revision_is_an_event_and_a_lock_hides_it_without_one(watcher):
    old, new = mcp_server(version="2025-03-26"), mcp_server(version="2025-06-18")
    assert changes(watcher, old, old, GATED, old, new) == [("2025-03-26", "2025-06-18")]
    assert watcher.events[0]["kind"] == "revision_changed"


def test_an_upgrade_that_keeps_the_old_handshake_is_seen_within_a_day(watcher):
    watcher.once(mcp_server())
    watcher.watch([*UP, *mcp_server()])
    watcher.run_for(DAY + 1800)
    assert changes(watcher) == [("2025-06-18", "2026-07-28")]


def test_one_failed_discovery_is_no_change_of_revision(watcher):
    both = [*UP, *mcp_server()]
    failing = [on("server/discover") | {"status": 502}, *both]
    assert changes(watcher, both, failing, both, failing) == []
    assert watcher.one("SELECT revision FROM endpoints") == "2026-07-28"
    assert changes(watcher, failing) == [("2026-07-28", "2025-06-18")]


def test_the_shortcut_keeps_the_revision_that_only_discovery_reports(watcher):
    routes = [result({"supportedVersions": ["2025-11-25"]}, "server/discover"), *mcp_server()]
    assert changes(watcher, routes, routes) == []
    assert watcher.one("SELECT revision FROM endpoints") == "2025-11-25"


def test_each_kind_of_event_is_written_with_exactly_its_declared_fields(watcher):
    for routes in mcp_server(), modern_server([A]), DOWN, DOWN:
        watcher.once(routes)
    assert len({event["kind"] for event in watcher.events}) == 4
    assert TypeAdapter(list[Event]).validate_python(watcher.events, strict=True) == watcher.events
