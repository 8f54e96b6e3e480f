"""Delivery: to each destination on its own, through failures and restarts."""

import pytest

from cardprobe.alerts.store import Backlog, backlog
from cardprobe.engine.politeness.optout import Source
from cardprobe.monitor.store.events import add_event
from tests.alerts.services import PAGERDUTY
from tests.scripts import TOOLS, modern_server

UP, DOWN = modern_server(), [{"status": 502}]
TABLES = ("alert_events", "alert_figures", "outbox")


def revise(watch, *revisions):
    for revision in revisions:
        watch.now += 1
        change = "revision_changed", {"from": "old", "to": revision}
        add_event(watch.db, 1, watch.now * 1000, 1, change, for_webhook=False)
        for courier in watch.couriers:
            courier.decide(watch.now)


def told(service, path=""):
    bodies = [post.body["message"] for post in service.taken if path in post.path]
    return [body.split("old to ")[1].split(".")[0] for body in bodies]


def kept(watch):
    return [watch.one(f"SELECT count(*) FROM {table}") for table in TABLES]


@pytest.fixture(autouse=True)
def one_endpoint(watch, service):
    watch.notify(service.url("good"))
    watch.rounds(1, UP)


def test_one_failing_destination_neither_holds_up_nor_repeats_to_another(watch, service, capsys):
    urls = service.url("bad"), service.url("good")
    watch.notify(*urls)
    service.refuse = lambda post: 503 if "bad" in post.path else None
    revise(watch, "a", "b")
    began = watch.now
    watch.minutes(70)
    assert told(service) == ["a", "b"] and backlog(watch.db) == Backlog(2, 1, began + 20)
    assert 20 < len(service.tried) < 50  # of 420 without the pauses
    first, again = capsys.readouterr().err.splitlines()
    assert "destination 1 (JSON) failed (HTTP 503); 2 alerts" in first and "failed since" in again
    service.refuse = lambda post: None
    watch.notify(*reversed(urls))
    watch.tell()
    assert told(service, "bad") == told(service, "good") == ["a", "b"]
    assert backlog(watch.db) == Backlog(0, 0, None)


@pytest.mark.parametrize("status", [400, 500])
def test_a_message_that_is_always_refused_blocks_none_and_is_given_up(
    watch, service, capsys, status
):
    service.refuse = lambda post: status if "poison" in post.body["message"] else None
    revise(watch, "poison")
    watch.minutes(10)
    for revision in "abc":
        revise(watch, revision)
        assert watch.minutes(1, until=lambda r=revision: r in told(service)) == 0
        watch.minutes(6)
    assert backlog(watch.db).pending == 0 and "given up" in capsys.readouterr().err


def test_a_channel_that_is_gone_causes_no_repeats_in_another(watch, service, capsys):
    watch.notify("slack://T0A/B0B/s3cret/#archived/#ops")
    revise(watch, "a")
    watch.minutes(2)
    assert [post.body["channel"] for post in service.taken] == ["#ops"]
    assert "only some recipients of destination 1 (Slack) (HTTP 410)" in capsys.readouterr().err


def test_nothing_is_given_up_while_everything_is_refused(watch, service):
    service.refuse = lambda post: 400
    revise(watch, "a", "b")
    watch.minutes(30)
    assert backlog(watch.db).pending == 2


def test_a_long_backlog_is_one_message(watch, service):
    service.refuse = lambda post: 429
    revise(watch, *map(str, range(30)))
    watch.tell()
    assert len(service.tried) == 1
    service.refuse = lambda post: None
    watch.tell()
    assert service.titles() == ["30 alerts from cardprobe"] and kept(watch) == [0, 0, 0]
    assert service.taken[0].body["message"].endswith("And 20 more.")


@pytest.mark.parametrize("ended", [False, True])
def test_a_digest_leads_with_an_outage_unless_it_has_ended(watch, service, ended):
    service.refuse = lambda post: 429
    watch.rounds(2, DOWN)
    watch.rounds(2, UP if ended else DOWN)
    revise(watch, *map(str, range(12)))
    service.refuse = lambda post: None
    watch.tell()
    (post,) = service.taken
    first = post.body["message"].split("\n\n")[1]
    assert first.startswith("An endpoint is back" if ended else "An endpoint is down")
    assert post.body["type"] == ("warning" if ended else "failure")


def test_a_digest_does_not_swallow_the_end_of_an_incident(watch, service):
    watch.notify(PAGERDUTY)
    watch.rounds(2, DOWN)
    service.refuse = lambda post: 429
    watch.rounds(2, UP)
    revise(watch, *map(str, range(12)))
    service.refuse = lambda post: None
    watch.tell()
    opened, summed_up, closed = (post.body for post in service.taken)
    assert summed_up["payload"]["summary"].startswith("12 alerts")
    assert (closed["event_action"], closed["dedup_key"]) == ("resolve", opened["dedup_key"])


def test_a_new_destination_gets_nothing_old_nor_the_end_of_an_old_outage(watch, service):
    watch.rounds(2, DOWN)
    watch.notify(service.url("good"), service.url("new"))
    watch.rounds(2, UP)
    assert len(service.titles("good")) == 2 and not service.titles("new")


def test_a_removed_destination_is_remembered_for_a_week(watch, service):
    revise(watch, "a")
    watch.notify()
    assert backlog(watch.db).pending == 0
    watch.notify(service.url("good"))
    assert backlog(watch.db).pending == 1
    watch.notify()
    revise(watch, "b")
    watch.now += 8 * 86_400
    watch.notify()
    assert kept(watch) == [0, 0, 0] and watch.one("SELECT count(*) FROM destinations") == 0


def test_an_opt_out_erases_what_waits_and_nothing_is_sent(watch, service):
    service.refuse = lambda post: 503
    for number in 1, 2:
        watch.rounds(1, modern_server([TOOLS[0] | {"description": f"Call {number}"}]))
    watch.rounds(2, DOWN)
    assert all(kept(watch))
    watch.ledger.add_optout("a.example", Source.REQUEST)
    service.refuse = lambda post: None
    watch.tell()
    assert kept(watch) == [0, 0, 0] and not service.taken
