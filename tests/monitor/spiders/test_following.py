"""`watch --harvested` beside real harvests of the registry's stand-in."""

import json
import signal

import pytest

from cardprobe.testbed.sources.api import json_route
from tests.harness import wait_until
from tests.scripts import modern_server
from tests.serve.ledgers import serving, site_for

HOOK = "https://hooks.example/in"
KEY = "sk-live-4f9a8b7c6d5e4f3a2b1c"


@pytest.fixture(autouse=True)
def contact(cli):
    cli.env["CARDPROBE_CONTACT"] = "ops@probe.example"


def harvest(cli, *arguments, code=0):
    cli.run("harvest", "--only", "registry", *arguments).expect(code)


def tiers(cli):
    return dict(cli.rows("SELECT url, tier FROM endpoints WHERE tier"))


def retired(cli):
    return dict(cli.rows("SELECT url, registry_change FROM endpoints WHERE retired_at"))


def test_a_running_watch_follows_each_harvest(cli, bed):
    same, deleted, old, new = cli.hosts("h", 4, *modern_server())
    old, new = f"{old}?api_key={KEY}", f"{new}?api_key={KEY}"
    bed.add({"url": HOOK, "routes": [{"status": 204}]})
    cli.run("watch", "--harvested").refused("run `cardprobe harvest` first")
    watching = cli.start(
        "watch", "--harvested", "--wait", "--tier", "15", "--json", webhook_url=HOOK
    )
    wait_until(lambda: "Waiting for `cardprobe harvest`" in watching.err)
    for name, url in {"same": same, "deleted": deleted, "moved": old}.items():
        bed.registry.add(f"test.a/{name}", remotes=[url])
    harvest(cli)
    wait_until(lambda: cli.rows("SELECT count(turn_ms) FROM endpoints") == [(3,)])

    bed.registry.add("test.a/same", version="2", remotes=["HTTPS://H0.example:443/mcp#top"])
    bed.registry.set_status("test.a/deleted", "deleted")
    bed.registry.add("test.a/moved", version="2", remotes=[new])
    harvest(cli)
    wait_until(lambda: bed.seen("h3.example") and len(bed.seen("hooks.example")) == 2)
    assert tiers(cli) == {same: 15, new: 15}
    assert retired(cli) == {deleted: "entry_deleted", old: "remote_moved"}
    assert cli.rows("SELECT count(*) FROM days JOIN endpoints ON id = endpoint AND retired_at") == [
        (2,)
    ]

    bed.registry.set_status("test.a/deleted", "active")
    bed.requests.clear()
    harvest(cli)  # it reads the move again, in the overlap
    wait_until(lambda: bed.seen("h1.example"))
    assert tiers(cli) == {same: 15, new: 15, deleted: 15} and not bed.seen("h2.example")
    watching.process.send_signal(signal.SIGTERM)
    done = watching.finish().expect(0)
    assert [(e["kind"], e["entries"]) for e in done.lines] == [
        ("entry_deleted", ["test.a/deleted"]),
        ("remote_moved", ["test.a/moved"]),
    ]
    assert done.lines[1]["to"].startswith("https://h3.example/mcp?api_key=")
    assert KEY not in done.out + done.err + str(cli.rows("SELECT details FROM events"))
    assert "Watching 3 endpoints, 3 new." in done.err and "1 new." in done.err


def test_only_a_whole_pass_retires_and_cron_hears_of_it(cli, bed):
    deleted, passed_on = cli.hosts("h", 2, *modern_server())
    bed.add({"url": HOOK, "routes": [{"status": 204}]})
    bed.registry.add("test.a/deleted", remotes=[deleted])
    bed.registry.add("test.a/first", remotes=[passed_on])
    harvest(cli)
    (listed := cli.folder / "urls.txt").write_text(deleted)
    for arguments in ["--harvested", "--add"], [listed, "--drop"], ["--harvested", "--add"]:
        cli.run("watch", *arguments).expect(0)

    bed.registry.set_status("test.a/deleted", "deleted")
    bed.registry.set_status("test.a/first", "deleted")
    for number in range(100):
        bed.registry.add(f"test.b/s{number}")
    bed.registry.add("test.z/heir", remotes=[passed_on])
    bed.registry.play_next(json_route({"no": "servers"}), times=20, after=1)
    harvest(cli, code=3)
    assert tiers(cli) == {deleted: 30, passed_on: 30}
    bed.registry.recover()
    harvest(cli)
    bed.registry.play_next(json_route({"servers": []}))
    harvest(cli, "--refresh")
    assert (tiers(cli), retired(cli)) == ({passed_on: 30}, {deleted: "entry_deleted"})
    with serving(site_for(cli.folder / "ledger.sqlite")) as web:
        assert "test.a/deleted was deleted" in web.get("/feed.atom").text
        served = map(json.loads, web.get("/events.jsonl").text.splitlines())
        assert {event["url"] for event in served} == {deleted, passed_on}

    done = cli.run("watch", "--once", "--harvested", webhook_url=HOOK).expect(0)
    assert done.out.count(" was deleted") == 2 and not bed.seen("h0.example")
    posted = [json.loads(seen.body)["url"] for seen in bed.seen("hooks.example")]
    assert posted == [deleted, passed_on]
