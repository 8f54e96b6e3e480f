"""What a release stored must open whole in every later one. Never remake a sample: add one."""

import json
import shutil
from contextlib import closing

import pytest

from cardprobe.config import Config
from cardprobe.store.census.preflight_files import read_replays
from cardprobe.store.ledger import SCHEMA, Ledger
from cardprobe.store.monitor.watchlist import Watchlist
from cardprobe.text import epoch_of
from cardprobe.web.service.site import Site
from tests.harness import ROOT, lines
from tests.web.ledgers import serving

LEDGERS, DECISIONS = ROOT / "fixtures" / "ledgers", ROOT / "fixtures/decisions/format-1.jsonl"
MADE_AT = epoch_of(lines(DECISIONS)[0]["decided_at"])


def copy_of(version, folder):
    return folder / shutil.copy(LEDGERS / f"version-{version}.sqlite", folder)


def tables_of(path):
    with closing(Ledger(path)) as ledger:
        return set(ledger.db.execute("SELECT name, sql FROM sqlite_master"))


@pytest.mark.parametrize("version", range(1, len(SCHEMA.migrations) + 1))
def test_each_version_of_the_ledger_becomes_what_a_new_one_is(version, tmp_path):
    assert tables_of(copy_of(version, tmp_path)) == tables_of(tmp_path / "new.sqlite")


def test_a_version_2_ledger_opens_whole(tmp_path):
    with closing(Ledger(path := copy_of(2, tmp_path))) as ledger:
        job = Watchlist(ledger.db).take(1, MADE_AT)
    assert job.shortcut.revision == "2025-11-25"
    with serving(Site(Config(db=path), clock=lambda: MADE_AT)) as web:
        listed = {item["url"].split("/")[2]: item for item in web.api("endpoints")["items"]}
        assert {host: item["status"] for host, item in listed.items()} == {
            "busy.example": "unknown",
            "dies.example": "down",
            "left.example": "opted_out",
            "mcp.good.example": "open",
        }
        dies = f"endpoints/{listed['dies.example']['id']}"
        assert web.api(dies)["last_30d"]["uptime"] == 0.5
        assert {seen["vantage"] for seen in web.api(f"{dies}/observations")["items"]} == {
            "local",
            "eu",
        }
        assert web.api(f"{dies}/corrections")["items"][0]["note"] == "Our proxy was failing."
        events = map(json.loads, web.ok("/events.jsonl").text.splitlines())
        kinds = [event["kind"] for event in events]
        assert kinds == ["revision_changed", "tools_changed", "state_changed"]
        (hit,) = web.api("search", q="finds")["items"]
        assert (hit["name"], hit["health"], hit["verified"]) == (
            "example.good/tool",
            "healthy",
            True,
        )
        for saved in lines(DECISIONS):
            again = web.api(f"preflight/{saved['name']}", policy=saved["policy"])
            assert (again["decision"], again["facts"]) == (saved["decision"], saved["facts"])
        for item in listed.values():
            web.ok(f"/endpoints/{item['id']}")


def test_saved_decisions_replay():
    assert [line["decision"] for line in read_replays(DECISIONS)] == ["PASS", "BLOCK"]
