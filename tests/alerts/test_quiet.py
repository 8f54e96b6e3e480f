"""What is told and what is not, from real probes on a clock that starts on a Friday at 00:00."""

import pytest

from cardprobe.alerts.quiet import repeated_warnings
from cardprobe.core.urls import parse_url
from cardprobe.monitor.store.events import add_event
from cardprobe.monitor.store.vantages import add_vantage
from cardprobe.monitor.store.watchlist import register_endpoint
from tests.alerts.services import PAGERDUTY
from tests.monitor.watcher import URL
from tests.scripts import TOOLS, mcp_server, modern_server, result

UP, DOWN = modern_server(), [{"status": 502}]
LONE_DOWN, LONE_BACK = "An endpoint is down on a.example", "An endpoint is back on a.example"
HOST_DOWN, HOST_BACK = "The host a.example is down", "The host a.example is back"


def described(text):
    return modern_server([TOOLS[0] | {"description": text}])


def host_of(watch, size):
    watch.list.add({parse_url(f"{URL}{n}"): [] for n in range(1, size)}, None)
    watch.watch(UP)


def failing(*suffixes):
    return [*({"when": {"path": f"/mcp{s}"}, "status": 502} for s in suffixes), *UP]


@pytest.fixture(autouse=True)
def one_destination(watch, service):
    watch.notify(service.url())


def test_an_outage_and_its_end_are_told_in_words_with_a_link(watch, service):
    watch.rounds(1, UP)
    watch.rounds(2, DOWN)
    watch.rounds(2, UP)
    down, back = (post.body for post in service.taken)
    assert (down["title"], down["type"]) == (LONE_DOWN, "failure")
    assert down["message"] == (
        f"{URL} - went from open to down. The probe met a server error. "
        "Since 2024-10-04 01:00 UTC, seen from local.\n"
        f"https://dir.example/events/{watch.events[0]['id']}"
    )
    assert (back["title"], back["type"]) == (LONE_BACK, "success")
    assert watch.one("SELECT count(*) FROM alert_events") == 0


def test_a_new_lock_and_a_dead_redirect_are_told_without_codes(watch, service):
    watch.rounds(1, UP)
    watch.rounds(2, [{"status": 401}])
    watch.rounds(
        2, [{"when": {"path": "/mcp"}, "status": 307, "headers": {"Location": "/x"}}, *DOWN]
    )
    locked, moved = (post.body["message"] for post in service.taken)
    assert service.titles() == ["An endpoint is now gated on a.example", LONE_DOWN]
    assert "went from open to gated. The probe met a 401" in locked
    assert "went from gated to moved. The probe met a redirect, whose target is down." in moved


def test_a_host_is_named_without_the_port_of_one_endpoint(watch, service):
    watch.watch(UP, "http://a.example:8001/mcp")
    watch.rounds(1, UP)
    watch.rounds(2, DOWN)
    assert service.titles() == [HOST_DOWN]


def test_an_outage_needs_enough_failures_and_an_untold_one_ends_in_silence(watch, service):
    watch.notify(service.url(), after=4)
    watch.rounds(1, UP)
    watch.rounds(3, DOWN)
    watch.rounds(2, UP)
    watch.rounds(3, DOWN)
    assert len(watch.events) == 3 and not service.tried
    watch.rounds(2)
    assert service.titles() == [LONE_DOWN]


def test_only_the_chosen_kinds_alert(watch, service):
    watch.notify(service.url(), kinds=["tools_changed"], base=None)
    watch.rounds(1, UP)
    watch.rounds(2, DOWN)
    watch.rounds(2, described("Other words"))
    assert service.titles() == ["Tools changed on a.example"]
    assert service.taken[0].body["message"].endswith("-tools_changed")
    assert "\nEvent " in service.taken[0].body["message"]


@pytest.mark.parametrize("size", [2, 12])
def test_a_host_gets_one_message_each_way_though_probed_over_half_an_hour(watch, service, size):
    host_of(watch, size)
    watch.minutes(50)
    watch.watch(DOWN)
    watch.minutes(35, until=lambda: watch.events)
    assert watch.minutes(5, until=lambda: service.taken) <= 1
    watch.minutes(50)
    assert len(watch.events) == size and service.titles() == [HOST_DOWN]
    assert ("have failed so far" in service.taken[0].body["message"]) == (size > 5)
    watch.watch(UP)
    watch.minutes(50)
    assert len(watch.events) == 2 * size and service.titles() == [HOST_DOWN, HOST_BACK]
    assert watch.one("SELECT count(*) FROM alert_events") == 0


def test_a_lone_outage_is_held_back_for_no_more_than_a_minute(watch, service):
    host_of(watch, 3)
    watch.minutes(50)
    watch.watch(failing(1))
    watch.minutes(35, until=lambda: watch.events)
    assert watch.minutes(5, until=lambda: service.taken) <= 1
    assert service.titles() == [LONE_DOWN]


def test_a_host_that_falls_and_rises_in_the_middle_of_rounds(watch, service):
    host_of(watch, 4)
    for routes in UP, failing(2, 3), DOWN, DOWN, failing(2, 3), UP, UP:
        watch.rounds(1, routes)
    assert len(watch.events) == 8 and service.titles() == [HOST_DOWN, HOST_BACK]


def test_an_endpoint_that_stays_down_after_its_host_is_back_is_told(watch, service):
    host_of(watch, 4)
    watch.rounds(1, UP)
    watch.rounds(2, DOWN)
    watch.rounds(2, failing(2))
    assert service.titles() == [HOST_DOWN, HOST_BACK, LONE_DOWN]
    assert f"{URL}2 " in service.taken[-1].body["message"]


def test_one_endpoint_of_a_dead_host_does_not_bring_the_host_back(watch, service):
    host_of(watch, 3)
    watch.rounds(1, UP)
    watch.rounds(2, DOWN)
    watch.rounds(2, failing(1, 2))
    watch.rounds(2, DOWN)  # it was seen up, so it does not join in silence
    assert service.titles()[:2] == [HOST_DOWN, f"{LONE_BACK}, but not all"]
    assert service.titles()[2:] == [LONE_DOWN]


def test_pagerduty_opens_one_incident_and_resolves_it(watch, service):
    watch.notify(PAGERDUTY)
    host_of(watch, 2)
    for routes in UP, DOWN, UP, DOWN:
        watch.rounds(2, routes)
    opened, closed, again = (post.body for post in service.taken)
    assert [b["event_action"] for b in (opened, closed, again)] == ["trigger", "resolve", "trigger"]
    assert opened["dedup_key"] == closed["dedup_key"] != again["dedup_key"]
    assert opened["payload"]["severity"] == "critical"
    assert opened["payload"]["summary"].startswith(HOST_DOWN)


@pytest.mark.parametrize("fixed", [False, True])
def test_only_what_is_still_down_after_a_window_is_told(watch, service, fixed):
    watch.notify(service.url(), windows="thu 23:00-02:00 for a.example")
    watch.watch(UP)
    watch.minutes(10)
    watch.watch(DOWN)
    watch.minutes(109)
    assert len(watch.events) == 1 and not service.tried
    watch.watch(UP if fixed else DOWN)
    watch.minutes(4)
    assert service.titles() == ([] if fixed else [LONE_DOWN])


def test_a_window_puts_off_other_changes_and_drops_those_that_were_undone(watch, service):
    watch.notify(service.url(), windows="00:00-02:15; 03:00-03:45; 00:00-24:00 for b.example")
    for text in "One", "Two", "One", "One", "One", "Three", "Three":
        watch.rounds(1, described(text))
    assert len(watch.events) == 3 and not service.tried
    watch.rounds()
    assert service.titles() == ["Tools changed on a.example"]


def test_a_counter_alerts_once_and_words_or_another_number_still_do(watch, service):
    told = []
    for calls, (verb, price) in enumerate([("Costs", 5)] * 4 + [("Costs", 50), *[("Is", 50)] * 2]):
        watch.rounds(1, described(f"Served {998 + calls:,} calls. {verb} ${price}."))
        told.append(len(service.taken))
    assert len(watch.events) == 6 and told == [0, 1, 1, 1, 2, 3, 3]


def test_one_certificate_is_one_message_for_its_whole_host(watch, service):
    host_of(watch, 3)
    details = {"from": None, "to": "x", "expires": "2024-10-14T00:00:00.000Z", "days_left": 9}
    for endpoint in 1, 2, 3:
        add_event(watch.db, endpoint, 1, 1, ("certificate_expiring", details), for_webhook=False)
        watch.tell()
    assert service.titles() == ["A certificate is about to expire on a.example"]
    assert repeated_warnings([(4, "may"), (1, "may"), (3, "june")]) == {4}


def test_imported_events_and_those_of_unwatched_endpoints_do_not_alert(watch, service):
    watch.rounds(1, UP)
    unwatched = register_endpoint(watch.db, parse_url("https://b.example/mcp"))
    theirs = add_vantage(watch.db, "eu", "elsewhere", own=False)
    revised = "revision_changed", {"from": "a", "to": "b"}
    deleted = "entry_deleted", {"from": None, "to": None, "entries": ["x/y"]}
    for endpoint, vantage, change in (1, theirs, revised), (unwatched, 1, revised):
        add_event(watch.db, endpoint, 1, vantage, change, for_webhook=False)
    for endpoint in 1, unwatched:
        add_event(watch.db, endpoint, 1, 1, deleted, for_webhook=False)
    watch.db.execute("UPDATE endpoints SET tier = NULL")  # as the harvest then retires it
    watch.tell()
    assert service.titles() == ["A registry entry was deleted on a.example"]


def test_a_deploy_that_breaks_a_client_is_one_message_that_names_it(watch, service):
    schema = {"type": "object", "properties": {"tags": {"type": "array"}}}
    watch.rounds(1, mcp_server())
    tools = result({"tools": [TOOLS[0] | {"inputSchema": schema}]}, "tools/list")
    watch.rounds(1, [tools, *mcp_server()])
    (post,) = service.taken
    assert post.body["title"] == "Clients are limited on a.example"
    assert all(word in post.body["message"] for word in ("VS Code", "items", "tools: changed"))
