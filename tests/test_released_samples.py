"""What a release stored must open whole in every later one. Never remake a sample: add one."""

import json
import shutil
from contextlib import closing

import pytest

from cardprobe.alerts.store import backlog
from cardprobe.census.store.preflight_files import read_replays
from cardprobe.core.text import epoch_of
from cardprobe.engine.config import Config
from cardprobe.engine.storage.ledger import SCHEMA, Ledger
from cardprobe.engine.storage.log_key import adopt_key
from cardprobe.monitor.store.watchlist import Watchlist
from cardprobe.serve.site import Site
from tests.audit.auditing import Auditor
from tests.harness import ROOT, lines
from tests.serve.ledgers import serving

LEDGERS, DECISIONS = ROOT / "fixtures" / "ledgers", ROOT / "fixtures/decisions/format-1.jsonl"
MADE_AT = epoch_of(lines(DECISIONS)[0]["decided_at"])
RELEASE = ROOT / "fixtures" / "release-0.1.0"


def copy_of(version, folder):
    return folder / shutil.copy(LEDGERS / f"version-{version}.sqlite", folder)


def harvested(decision):
    """Its facts that a source gave. Which others it needs, and the brands, go by the release."""
    return [fact for fact in decision["facts"] if "observed_at" in fact]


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
            assert (again["decision"], harvested(again)) == (saved["decision"], harvested(saved))
        for item in listed.values():
            web.ok(f"/endpoints/{item['id']}")


def test_a_version_5_ledger_keeps_its_log_its_alerts_and_its_retirements(tmp_path):
    with closing(Ledger(path := copy_of(5, tmp_path))) as ledger:
        adopt_key(ledger.db, path)  # the sample's own key is not kept
        assert (backlog(ledger.db).pending, backlog(ledger.db).failing) == (3, 1)
    with serving(Site(Config(db=path), clock=lambda: 1798564900)) as web:
        assert web.api("log")["root"] == "6XulcIGCroONwSCYm9Yu24cQEzRY2HjCv0Zl8KP9ZPc="
        found = Auditor(web).passes(full=True)
        assert (found.events, found.corrections, len(found.erased)) == (3, 1, 1)
        assert (web.names(status="retired"), web.names(up="false")) == (["gone"], ["dies"])


def test_saved_decisions_replay():
    assert [line["decision"] for line in read_replays(DECISIONS)] == ["PASS", "BLOCK"]
    second = read_replays(DECISIONS.with_name("format-2.jsonl"))
    assert [line["decision"] for line in second] == ["PASS", "BLOCK", "BLOCK", "PASS"]


def test_the_run_of_release_0_1_verifies_resumes_and_gives_the_same_files(cli):
    shutil.copytree(RELEASE / "run", cli.run_folder)
    (cli.folder / "domains.csv").write_text(
        "".join(f"{line['rank']},{line['domain']}\n" for line in cli.lines("cards.jsonl"))
    )
    stored = {path.name: lines(path) for path in cli.run_folder.glob("*.jsonl")}
    for name in stored:
        (cli.run_folder / name).unlink()
    cli.run("study", "domains.csv", "--run", "run", retry_seconds=1, download_timeout=None).expect(
        0
    )
    assert {name: cli.lines(name) for name in stored} == stored and not cli.bed.requests
    (verified,) = cli.run("verify", "run", "--json").expect(0).lines
    assert verified["digest"] == (RELEASE / "run.digest").read_text().strip()
    assert "listed.example" in (cli.run_folder / "report.html").read_text()


def test_the_ledger_of_release_0_1_gives_its_saved_decision_again(tmp_path):
    (saved,) = read_replays(RELEASE / "decision.jsonl")
    assert [saved] == lines(RELEASE / "decision.jsonl")
    path = tmp_path / shutil.copy(RELEASE / "ledger.sqlite", tmp_path)
    with closing(Ledger(path)) as ledger:
        assert [entry.entry for entry in ledger.optouts()] == ["left.example"]
    with serving(Site(Config(db=path), clock=lambda: epoch_of(saved["decided_at"]))) as web:
        again = web.api(f"preflight/{saved['name']}", policy=saved["policy"])
        assert (again["decision"], again["facts"]) == ("PASS", saved["facts"])
        statuses = sorted(item["status"] for item in web.api("endpoints")["items"])
        assert statuses == ["absent", "open", "open"]
