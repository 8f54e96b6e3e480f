"""`/healthz`, `/metrics` and `serve --wait`."""

import asyncio
import re
import signal
import sqlite3
import threading
import time
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from cardprobe.alerts.store import register
from cardprobe.census.entry import ServerEntry
from cardprobe.core.errors import InputError
from cardprobe.core.text import epoch_of, timestamp
from cardprobe.engine.storage.ledger import Ledger
from cardprobe.monitor.store.last_probe import note_probe
from cardprobe.serve.directory import listings
from cardprobe.serve.server import is_made
from cardprobe.serve.sharing import Shared
from tests.harness import block, wait_until
from tests.scripts import mcp_server
from tests.serve.ledgers import DAY, DOWN, HOUR, NOW, Client, healthy, id_of, site_for, url_of
from tests.serve.market import adding


def last_probe(web):
    health = web.ok("/healthz").json()
    assert health["status"] == "ok"
    return health["last_probe_at"], health["last_probe_age_seconds"]


def samples(web):
    families = text_string_to_metric_families(web.ok("/metrics").text)
    return [sample for family in families for sample in family.samples]


def test_health_goes_by_the_probes_of_watch_however_old(web, filling):
    assert last_probe(web) == (None, None)
    note_probe(filling.db, NOW - 9 * DAY)
    filling.see("a", healthy(), HOUR)  # as a harvest does
    assert last_probe(web) == (timestamp(NOW - 9 * DAY), 9 * DAY)


def test_health_of_a_ledger_that_an_earlier_release_watched(web, filling):
    for name, age in ("watched", 4), ("imported", 3), ("harvested", 2), ("unwatched", 1):
        filling.see(name, healthy(), age * HOUR, vantage=name)
    filling.db.execute("UPDATE vantages SET own = 0 WHERE name = 'imported'")
    filling.db.execute("UPDATE endpoints SET tier = NULL WHERE host = 'unwatched.example'")
    with adding(filling.path) as census:
        census.add(ServerEntry("example.a/tool", remotes=(url_of("harvested"),)), remote=None)
    assert last_probe(web) == (timestamp(NOW - 4 * HOUR), 4 * HOUR)


def test_an_unhealthy_reply_is_json_and_is_not_stored(web, tmp_path):
    web.app.state.site = site_for(tmp_path / "missing")
    reply = web.get("/healthz")
    assert (reply.status_code, reply.headers["cache-control"]) == (503, "no-store")
    assert reply.json() == {"detail": "The ledger can't be read just now."}


def test_health_and_metrics_tell_of_alerts_that_fail(web, filling):
    def shown():
        health, gauges = web.ok("/healthz").json(), {s.name: s.value for s in samples(web)}
        names = "alerts_pending", "alert_destinations_failing"
        assert [health[name] for name in names] == [gauges[f"cardprobe_{name}"] for name in names]
        return *(health[name] for name in names), gauges["cardprobe_alerts_failing_seconds"]

    assert shown() == (0, 0, 0)
    [destination] = register(filling.db, {"json://127.0.0.1:1": "first"}, NOW)
    filling.db.executemany(
        "INSERT INTO outbox (destination, seq, endpoint, message, topic, probed, watched)"
        " VALUES (?, ?2, 1, ?2, 'down', 1, 1)",
        [(destination, 1), (destination, 2)],
    )
    assert shown() == (2, 0, 0)
    filling.db.execute("UPDATE destinations SET failing_since = ?", (NOW - 90,))
    assert shown() == (2, 1, 90)


def test_a_label_holds_any_url_but_no_secret(web, filling):
    filling.see("a", healthy(ms=7))
    odd = '/\\n"\n}é\\'
    filling.db.execute("UPDATE endpoints SET url = url || ? || '?api_key=s3cr3t'", (odd,))
    labels = {"id": id_of("a"), "url": f"{url_of('a')}{odd}?api_key=***"}
    assert [s.value for s in samples(web) if s.labels == labels] == [1, 0.007, NOW]


def test_metrics_count_what_the_directory_counts(web, filling):
    filling.add("new")
    for name, script, age in ("a", healthy(), 0), ("b", DOWN, 0), ("c", DOWN, 3 * DAY):
        filling.see(name, script, age)
    with web.app.state.site.reading() as ledger:
        counted = listings.tally(ledger, {}).by_status
    assert {s.labels["status"]: s.value for s in samples(web) if "status" in s.labels} == counted


def test_those_who_wait_share_a_result_that_was_begun_after_they_asked():
    shared, made, may_end = Shared(), [], threading.Event()

    def make():
        made.append(None)
        may_end.wait(30)
        if len(made) == 2:
            raise OSError
        return len(made)

    async def crowd():
        asked = [asyncio.ensure_future(shared.get(make)) for _ in range(8)]
        await asyncio.sleep(0)
        may_end.set()
        return [*await asyncio.gather(*asked, return_exceptions=True), await shared.get(make)]

    first, failed, *others, later = block(crowd())
    assert (first, type(failed), others, later) == (1, OSError, [3] * 6, 4)


def test_a_ledger_is_not_made_until_its_tables_are_committed(tmp_path):
    path = tmp_path / "new" / "ledger.sqlite"
    assert not is_made(path)
    path.parent.mkdir()
    with closing(sqlite3.connect(path, isolation_level=None)) as maker:
        for step in "SELECT 1", "PRAGMA journal_mode = WAL", "BEGIN", "CREATE TABLE t (a)":
            maker.execute(step)
            assert not is_made(path), step
    Ledger(path).close()
    assert is_made(path)
    with pytest.raises(InputError, match="Not a directory"):
        is_made(path / "ledger.sqlite")


def waiting(cli, **settings):
    server = cli.start("serve", "--wait", "--port", 0, **settings)
    wait_until(lambda: "Waiting" in server.err)
    return server


def test_serve_waits_for_the_ledger_that_watch_makes(cli):
    server = waiting(cli)
    with Client(re.search(r"http://[\d.:]+", server.err)[0]) as web:
        for reply in web.get("/healthz"), web.get("/"):
            assert (reply.status_code, "not been made yet" in reply.text) == (503, True)
        assert not (cli.folder / "ledger.sqlite").exists()
        listed, began = cli.urls(cli.hosts("host", 1, *mcp_server()))[1], time.time()
        cli.run("watch", listed.removeprefix("urls="), "--once", contact="me@ops.example").expect(0)
        wait_until(lambda: "Serving" in server.err)
        cli.rows("UPDATE endpoints SET tier = NULL")  # so that only what watch noted can tell
        assert began < epoch_of(last_probe(web)[0]) < time.time()


def test_waiting_ends_on_a_signal_or_on_a_file_that_is_no_ledger(cli):
    stopped, misled = waiting(cli, db=cli.folder / "never"), waiting(cli)
    stopped.process.send_signal(signal.SIGTERM)
    stopped.finish().expect(0)
    cli.rows("CREATE TABLE notes (text)")
    assert "is not a cardprobe ledger" in misled.finish().expect(2).err
