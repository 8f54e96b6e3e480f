import re
import signal

from cardprobe.monitor.events import KINDS
from tests.harness import wait_until
from tests.serve.ledgers import Client, id_of


def test_reaches_a_verdict_in_a_fresh_folder_and_says_what_is_simulated(cli):
    done = cli.run("demo", "-s", "DOWNLOAD_TIMEOUT=1").expect(0)
    assert "Verdict: killed" in done.out
    assert "simulated" in done.err
    assert "shortened" in done.err
    assert cli.bed.handshakes == [], "the operator's CONNECT_TO must not apply"
    (folder,) = (cli.folder / "output").iterdir()
    (line,) = cli.run("verify", "--json", folder).expect(0).lines
    assert (line["consistent"], line["verdict"]) == (True, "killed")
    for shown in "One cluster decides", "4 of 24 domains with no card", "7 died and 2 recovered":
        assert shown in done.out
    assert (folder / "month-later" / "comparison.html").is_file()
    (deposited,) = cli.run("verify", "--json", folder / "deposit").expect(0).lines
    assert (deposited["seal_digest"], line["unchecked"]) == (line["seal_digest"], [])
    files = [folder / "report.html", *(folder / "deposit").rglob("*.*")]
    assert "sk_live" in (folder / "replies.jsonl").read_text()
    assert [path.name for path in files if "sk_live" in path.read_text()] == []


def test_crawl_works_outside_the_checkout(cli):
    cli.run("crawl", "cdx", *cli.cards(["https://a.example/"])).expect(0)
    assert (cli.folder / "output" / "captures.jsonl").is_file()


def test_serves_a_directory_of_changes_that_were_really_seen_and_cleans_up(cli):
    scratch = cli.folder / "scratch"
    scratch.mkdir()
    cli.env["TMPDIR"] = str(scratch)
    demo = cli.start("demo", "--serve", "--port", 0)
    wait_until(lambda: "Serving" in demo.err or demo.process.poll() is not None)
    with Client(re.search(r"http://[\d.:]+", demo.err)[0]) as web:
        events = web.api("events")["items"]
        assert {event["kind"] for event in events} == set(KINDS)
        assert [e["kind"] for e in events if e["endpoint"] == id_of("maps")] == ["revision_changed"]
        assert [e["endpoint"] for e in events].count(id_of("parts")) == 5
        titles = re.findall(r"^  (\S.*)", demo.err, re.MULTILINE)
        assert [t for t in titles if "suite" in t or "parts" in t] == [
            "Tools changed on parts.example",
            "The host suite.example is down",
            "The host suite.example is back",
        ]
        assert "limited in VS Code" in demo.err and "has 240 endpoints" in demo.err
        assert "VS Code" in web.ok(re.search(r"/events/\S+-clients_changed", demo.err)[0]).text
        assert web.names(status="retired") == ["polls", "radio"]
        assert "operator@directory.example" in web.ok("/dispute").text
        assert web.ok("/healthz").json()["last_probe_at"]
        audit = re.search(r"cardprobe (audit .*)", demo.err)[1].split()
        assert "1 correction" in cli.run(*audit, connect_to=None).expect(0).out
        assert web.names(status="opted_out") == ["private"]
        (correction,) = web.api(f"endpoints/{id_of('tickets')}/corrections")["items"]
        assert correction["observation"]["state"] == "down"
        assert "simulated" in web.ok("/").text
        hits = web.api("search", q="quillpay")["items"]
        decided = [web.api(f"preflight/{hit['name']}") for hit in hits]
        assert (hits[0]["official"], hits[-1]["match_tier"]) == (True, "description_only")
        assert (hits[0]["remotes"][0]["endpoint"], decided[0]["decision"]) == (
            id_of("payments"),
            "PASS",
        )
        found = {rule["finding"] for line in decided for rule in line["rules"]}
        assert found >= {"brand_impersonation", "repository_gone", "advisory"}
        assert "fact_unknown" not in found
        asked = re.findall(r'"source":"https://([^/]+)', web.ok("/api/v1/search?q=quillpay").text)
        assert set(asked) == {f"{api}.test" for api in ("registry", "github", "npm", "pypi", "osv")}
    demo.process.send_signal(signal.SIGINT)
    demo.finish().expect(0)
    assert list(scratch.iterdir()) == []
    assert not (cli.folder / "ledger.sqlite").exists(), "the operator's ledger must not be used"
    assert cli.bed.handshakes == []
