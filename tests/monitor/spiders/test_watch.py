import json
import signal
import sqlite3

import pytest

from tests.harness import pause, wait_until
from tests.scripts import TOOLS, mcp_server, modern_server, result, robots

HOOK = "https://hooks.example/secret-path"


@pytest.fixture(autouse=True)
def contact(cli):
    cli.env["CARDPROBE_CONTACT"] = "ops@probe.example"


def observed(cli):
    try:
        return cli.rows("SELECT count(*) FROM observations")[0][0]
    except sqlite3.OperationalError:  # the watcher has not made its tables yet
        return 0


def make_due(cli):
    cli.rows("UPDATE endpoints SET due = 0")


def listed(cli, urls):
    return cli.urls(urls)[1].removeprefix("urls=")


def test_rounds_from_cron_report_changes_and_a_failing_webhook_loses_none(cli, bed):
    steady, dies, drifts, leaves = cli.hosts("h", 4, *mcp_server())
    bed.add({"url": HOOK, "routes": [{"status": 503}]})
    first = cli.run(
        "watch", listed(cli, [steady, dies, drifts, leaves]), "--once", "--vantage", "eu"
    )
    assert first.expect(0).out.split()[:2] == ["open", "4"]
    assert {seen.headers["user-agent"][-20:] for seen in bed.requests} == {"(+ops@probe.example)"}

    bed.add({"url": dies, "routes": [{"status": 502}]})
    reworded = result({"tools": [TOOLS[0] | {"description": "Finds."}]}, "tools/list")
    bed.add({"url": drifts, "routes": [reworded, *mcp_server(version="2025-11-25")]})
    bed.add({"url": leaves, "routes": [robots("User-agent: cardprobe\nDisallow: /")]})
    second = cli.run("watch", "--once", "--json", "--webhook", HOOK, "-s", "LOG_LEVEL=DEBUG")
    retries = second.expect(0).err.count("Retry (webhook): event 1 got HTTP 503")
    assert retries == len(bed.seen("hooks.example")) > 0
    assert f"'cardprobe/retry/webhook': {retries}" in second.err
    kinds = [(event["kind"], event["url"], event["vantage"]) for event in second.lines]
    assert kinds == [("revision_changed", drifts, "eu"), ("tools_changed", drifts, "eu")]
    assert "2 events" in second.err and "secret-path" not in second.err
    assert observed(cli) == 6

    bed.add({"url": HOOK, "routes": [{"status": 422, "times": 1}, {"status": 204}]})
    bed.requests.clear()
    third = cli.run("watch", "--once", webhook_url=HOOK).expect(0)
    assert f"{dies} went from open to down" in third.out and not bed.seen("h3.example")
    posted = [json.loads(seen.body) for seen in bed.seen("hooks.example")]
    assert posted[:2] == second.lines and [event["to"] for event in posted[2:]] == ["down"]
    assert cli.rows("SELECT kind FROM events WHERE owed") == [("revision_changed",)]


def test_a_running_watch_keeps_on_through_an_outage_and_a_kill_loses_nothing(cli, bed):
    urls = cli.hosts("h", 4, *modern_server())
    bed.add({"url": HOOK, "routes": [{"status": None, "hold": True}]})
    watching = cli.start("watch", listed(cli, urls[:3]), "--json", webhook_url=HOOK)
    wait_until(lambda: observed(cli) == 3)
    cli.run("watch", "--once").refused("another `watch`")
    cli.run("watch", listed(cli, urls), "--add", "--tier", "5").expect(0)
    wait_until(lambda: observed(cli) == 7)

    bed.go_offline()
    make_due(cli)
    wait_until(lambda: "The network is down" in watching.err)
    bed.go_online()
    wait_until(lambda: "discarded: the network dropped" in watching.err)
    assert cli.rows("SELECT DISTINCT up FROM observations") == [(1,)]

    bed.add({"url": urls[0], "routes": modern_server([])})
    for _ in range(2):  # the second is probed while the webhook hangs
        before = observed(cli)
        wait_until(lambda before=before: make_due(cli) or observed(cli) >= before + 4)
    wait_until(lambda: bed.seen("hooks.example"))
    recorded = observed(cli)
    watching.process.send_signal(signal.SIGKILL)
    (event,) = watching.finish().lines
    assert event["removed"] == ["search"] and observed(cli) >= recorded

    bed.add({"url": HOOK, "routes": [{"status": 200}]})
    watching = cli.start("watch", webhook_url=HOOK)
    wait_until(lambda: not cli.rows("SELECT 1 FROM events WHERE owed"))
    watching.process.send_signal(signal.SIGTERM)
    watching.finish().expect(0)
    assert json.loads(bed.seen("hooks.example")[-1].body) == event
    assert cli.rows("SELECT sum(up) FROM days") == [(observed(cli),)]


def test_witnesses_that_have_all_died_do_not_pause_it_for_good(cli, bed):
    failing = {"when": {"path": "/fails"}, "status": 500, "delay": 0.1}  # its host still answers
    doomed = [*cli.hosts("h", 3, failing, *modern_server()), "https://h0.example/fails"]
    watching = cli.start("watch", listed(cli, doomed), offline_seconds=0)
    wait_until(lambda: observed(cli) == 4)
    for url in doomed:
        bed.add({"url": url, "routes": [], "certificate": "wrong-name"})
    make_due(cli)
    wait_until(lambda: "discarded" in watching.err)
    assert observed(cli) == 4
    cli.run("watch", listed(cli, cli.hosts("new", 1, *modern_server())), "--add").expect(0)
    wait_until(lambda: make_due(cli) or len(cli.rows("SELECT 1 FROM events")) == 3)


def test_a_round_with_no_network_is_discarded(cli, bed):
    urls = cli.hosts("h", 5, *modern_server())
    bed.go_offline()
    blind = cli.run("watch", listed(cli, urls), "--once", dns_servers=None)
    assert "CARDPROBE_CONTROL_URL" in blind.expect(3).err and observed(cli) == 0
    bed.go_online()
    cli.run("watch", "--once").expect(0)
    bed.go_offline()
    done = cli.run("watch", "--once", offline_seconds=0, dns_servers=None)
    assert "offline" in done.expect(3).err and observed(cli) == 5


def test_the_only_host_can_be_seen_to_die_and_an_opt_out_file_is_heeded_at_once(cli, bed):
    (url,) = cli.hosts("h", 1, *modern_server())
    optouts = cli.folder / "optouts.txt"
    optouts.write_text("# none yet\n")
    watching = cli.start("watch", *cli.cards([url])[1].split("=")[1:], optout_file=optouts)
    wait_until(lambda: observed(cli) == 1)
    assert cli.rows("SELECT domains FROM endpoints") == [('["site000.example"]',)]
    bed.go_offline()
    wait_until(lambda: make_due(cli) or cli.rows("SELECT 1 FROM events"))
    optouts.write_text("b.example/mcp?next=https://c.example\n//h0.example\n")
    wait_until(lambda: observed(cli) == 0)
    pause(0.1)
    watching.process.send_signal(signal.SIGINT)
    done = watching.finish().expect(0)
    assert "from open to down" in done.out and "with so few hosts" in done.err


def test_import_and_correct_from_the_command_line(cli):
    (url,) = cli.hosts("h", 1, *modern_server())
    other = cli.folder / "eu.sqlite"
    cli.run(
        "watch", listed(cli, [url.replace("//", "//user:pw@")]), "--once", "--db", other
    ).expect(0)
    assert b"pw@" not in other.read_bytes()
    assert cli.run("import", other, "--vantage", "eu", "--json").lines[0]["observations"] == 1
    (made,) = cli.run("correct", url, "It was a stub.", "--state", "absent", "--json").lines
    assert (made["vantage"], made["recorded_state"], made["state"]) == ("eu", "open", "absent")


def test_bad_input_is_refused_before_a_ledger_is_made(cli):
    urls = listed(cli, ["https://a.example/mcp"])
    cli.run("watch", urls, contact=None).refused("CARDPROBE_CONTACT")
    cli.run("watch", urls, "--add", "--tier", "7").refused("5, 15 or 30")
    cli.run("watch").refused("nothing to watch")
    cli.run("import", urls).refused("can't open the ledger")
    cli.run("correct", "https://a.example/mcp", "No.").refused("no ledger")
    assert not (cli.folder / "ledger.sqlite").exists()


SLOW_TO_CLOSE = """
import asyncio
from cardprobe.cli import main
from cardprobe.monitor.pipelines import RecordProbe

async def close_spider(self):
    await asyncio.sleep(0.7)

RecordProbe.close_spider = close_spider
main()
"""


def test_a_progress_tick_during_a_normal_close_is_no_stop(cli):
    (cli.folder / "slow.py").write_text(SLOW_TO_CLOSE)
    endpoints = listed(cli, cli.hosts("h", 3, *mcp_server()))
    assert "3 probes" in cli.run("watch", endpoints, "--once", module="slow").expect(0).err
