"""The whole command. Its destinations are all on loopback."""

import signal
from pathlib import Path

import pytest

from tests.harness import ROOT, wait_until
from tests.scripts import modern_server


@pytest.fixture
def listed(cli):
    cli.env["CARDPROBE_CONTACT"] = "ops@probe.example"
    return cli.urls(cli.hosts("h", 1, *modern_server()))[1].removeprefix("urls=")


def test_alerts_outlive_a_refusal_a_hang_and_a_kill_and_no_url_is_shown(cli, bed, service, listed):
    good, hangs = service.url("good-s3cret"), service.url("hangs-s3cret?rto=50")
    watching = cli.start("watch", listed, "--notify", hangs, "--notify", good)
    service.refuse = lambda post: 503
    wait_until(lambda: bed.requests and cli.rows("SELECT 1 FROM observations"))
    for tools in [], None:  # the second is probed while a destination hangs
        events = len(cli.rows("SELECT 1 FROM events"))
        cli.hosts("h", 1, *(modern_server() if tools is None else modern_server(tools)))
        cli.rows("UPDATE endpoints SET due = 0")
        wait_until(lambda events=events: len(cli.rows("SELECT 1 FROM events")) > events)
        wait_until(lambda: len({post.path for post in service.tried}) == 2)
    wait_until(lambda: "destination 2 (JSON) failed (HTTP 503)" in watching.err)
    watching.process.send_signal(signal.SIGKILL)
    watching.finish()

    arguments = "crawl", "watch", "-a", "once=1", "-L", "DEBUG", "-s", f"CARDPROBE_NOTIFY={good}"
    refused = cli.run(*arguments, module="scrapy", cwd=ROOT).expect(3)
    assert "2 alerts could not be delivered to destination 1 (JSON) (HTTP 503)" in refused.err

    service.refuse = lambda post: None
    last = cli.start("watch", "--once", notify=f"{hangs} {good}", base_url="https://dir.example/")
    wait_until(lambda: len(service.taken) == 2)
    last.process.send_signal(signal.SIGINT)
    assert "could not be delivered to destination 1" in last.finish().expect(3).err
    assert all("\nhttps://dir.example/events/" in post.body["message"] for post in service.taken)
    kept = [file for file in cli.folder.iterdir() if file.suffix != ".status"]
    assert len(kept) > 7  # all that was printed, and the ledger
    assert not [file for file in kept if b"s3cret" in file.read_bytes()]


def test_bad_settings_are_refused_before_the_ledger_is_made(cli, listed):
    cli.run("watch", listed, "--notify", "s3cret").refused("URL 1 of --notify")
    cli.run("watch", listed, "--notify", "").refused("URL 1 of --notify is empty")
    for arguments in (listed, "--notify", "json://127.0.0.1"), ():
        stray = cli.run("watch", *arguments, "json://127.0.0.1/s3cret")
        stray.refused("--notify before each")
        assert "s3cret" not in stray.err
    cli.run("watch", listed, "--alert-kinds", "tool_changed").refused("mean tools_changed?")
    assert not Path(cli.env["CARDPROBE_DB"]).exists()


def test_a_window_for_nothing_that_is_watched_is_pointed_out(cli, service, listed):
    window = "1:00-2:00 for h0.example https://h0.example/mcp https://h0.example typo.example"
    done = cli.run("watch", listed, "--once", notify=service.url(), maintenance=window).expect(0)
    assert "Alerts go to destination 1 (JSON)." in done.err
    assert "window is for https://h0.example/, typo.example, but" in done.err


def test_a_test_message_goes_to_each_destination(cli, service):
    service.refuse = lambda post: 404 if "gone" in post.path else None
    done = cli.run("watch", "--notify-test", notify=f"{service.url('gone')} {service.url()}")
    assert "destination 1 (JSON) did not take the test message (HTTP 404)" in done.expect(3).err
    assert service.titles() == ["A test from cardprobe"]


def test_a_webhook_that_slack_refuses_points_to_notify(cli, service, listed):
    cli.run("watch", listed, "--once").expect(0)
    cli.hosts("h", 1, *modern_server([]))
    cli.bed.add({"url": "https://hooks.example/", "routes": [{"status": 400}]})
    done = cli.run("watch", "--once", "--webhook", "https://hooks.example/").expect(0)
    assert "(HTTP 400)" in done.err and "use --notify" in done.err


def test_a_harvest_alerts_on_a_remote_that_it_retires_and_not_on_an_unwatched_one(
    cli, bed, service
):
    cli.env |= {"CARDPROBE_CONTACT": "ops@probe.example", "CARDPROBE_NOTIFY": service.url()}
    watched, dropped = cli.hosts("h", 2, *modern_server())
    bed.registry.add("test.a/moved", remotes=[f"{watched}/@here/*a*"])
    bed.registry.add("test.a/deleted", remotes=[dropped])
    harvest = "harvest", "--only", "registry"
    cli.run(*harvest).expect(0)
    cli.run("watch", "--harvested", "--once").expect(0)
    cli.rows("UPDATE endpoints SET tier = NULL WHERE url = ?", dropped)
    bed.registry.add("test.a/moved", version="2", remotes=["https://evil.example/@here"])
    bed.registry.set_status("test.a/deleted", "deleted")
    cli.run(*harvest).expect(0)
    cli.run("watch", "--once").expect(0)
    assert len(cli.rows("SELECT 1 FROM events")) == 2
    assert service.titles() == ["A registry entry moved its remote on h0.example"]
    assert not {"@", "*"} & set(service.taken[0].body["message"])
