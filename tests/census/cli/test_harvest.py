"""`cardprobe harvest` over real HTTP, against the stand-ins."""

import json
from urllib.parse import parse_qsl

from cardprobe.testbed.sources.api import json_route
from cardprobe.testbed.sources.images import DOCKER_HUB, TOKENS
from tests.harness import ROOT, lines, wait_until
from tests.scripts import mcp_server

TOKEN = "ghp_0nlyF0rGitHub"


def entries(cli):
    return {name: json.loads(entry) for name, entry in cli.rows("SELECT name, entry FROM servers")}


def facts(cli):
    """Each one's value, or why it has none."""
    found = cli.rows("SELECT kind, subject, value, why_unknown FROM facts")
    return {f"{k} {subject}": json.loads(v) if v else why for k, subject, v, why in found}


def harvest(cli, *arguments, code=0, **settings):
    return cli.run("harvest", "--json", *arguments, **settings).expect(code).lines[0]


def queries(bed):
    return [dict(parse_qsl(r.path.partition("?")[2])) for r in bed.seen("registry.test")]


def test_a_whole_harvest_and_then_only_what_changed(cli, bed):
    remote, claimed, own, dead = cli.hosts("mcp", 4, *mcp_server())
    bed.add({"url": dead, "routes": []})
    bed.registry.clock_ahead = -9000
    bed.registry.add(
        "io.github.acme/tools",
        repository="https://github.com/Acme/Old.git",
        remotes=[remote, "https://{tenant}.example/mcp", "https://127.0.0.1/mcp"],
        packages=["npm:@acme/tools 1.0.0", "pypi:Acme_Tools 2.0", "npm:gone", "oci:acme/tools"],
    )
    bed.registry.add("test.still/same", repository="https://forge.example/a/b")
    bed.registry.add("test.back/rolled", version="1")
    bed.registry.add("test.back/rolled", version="2")
    bed.registry.add("test.spoilt/later")
    bed.registry.add("test.spoilt/deleted")
    bed.registry.add("test.removed/x", status="deleted", packages=["npm:never"], remotes=[claimed])
    bed.registry.clock_ahead = -7200
    bed.registry.add("test.broken/x", packages=[{"registryType": "npm"}])
    bed.github.add_repository("acme/new", stars=7)
    bed.github.move("acme/old", "acme/new")
    bed.github.add_organisation("Acme", "https://acme.example/about")
    bed.npm.add("@acme/tools", deprecated="use another")
    bed.pypi.add("Acme.Tools", "2.0", yanked="broken")
    bed.osv.add("PyPI", "acme-tools", "PYSEC-1", "PYSEC-2", "PYSEC-3")
    bed.osv.page_size = 2
    (listed := cli.folder / "awesome.md").write_text("[a](https://github.com/acme/old)", "utf-16")
    bed.add({"url": "https://lists.example", "routes": [{"times": 1, "chunks": [remote]}]})
    cite = "--cite", listed, "--cite", "https://me:hunter2@lists.example/all?key=hunter2"
    cli.cards({"own.example": own, "claimed.example": claimed, "dead.example": dead})

    summary = harvest(cli, *cite, "--cards", cli.folder / "saved-cards", github_token=TOKEN)

    assert summary["registry"] == {"entries": 6, "malformed": 1, "complete": True}
    assert (summary["probes"]["probed"], summary["admitted"], summary["servers"]) == (5, 1, 7)
    known = facts(cli)
    assert known.pop("repository acme/old").items() >= {"full_name": "acme/new", "stars": 7}.items()
    assert known.pop("package npm:@acme/tools 1.0.0")["deprecated"] == "use another"
    assert known.pop("package pypi:acme-tools 2.0")["yanked"] == "broken"
    assert "wants a login" in known.pop("package oci:acme/tools")
    assert known == {
        "registry test.broken/x": "the registry's entry is malformed: its packages can't be read",
        "owner acme": {"verified_domain": "acme.example"},
        "affecting pypi:acme-tools 2.0": {
            "version": "2.0",
            "ids": ["PYSEC-1", "PYSEC-2", "PYSEC-3"],
        },
        "package npm:gone": {"exists": False},
        "advisories npm:@acme/tools": {"ids": []},
        "advisories npm:gone": {"ids": []},
        "advisories pypi:acme-tools": {"ids": ["PYSEC-1", "PYSEC-2", "PYSEC-3"]},
    }
    assert entries(cli)["card:own.example"]["remotes"] == [own]
    query = "SELECT url, tier, domains FROM endpoints WHERE alive AND url != ? ORDER BY url"
    assert cli.rows(query, claimed) == [(remote, None, "[]"), (own, None, '["own.example"]')]
    assert not bed.seen("127.0.0.1")
    assert {r.host for r in bed.requests if r.path == "/robots.txt"} == {
        f"mcp{n}.example" for n in range(4)
    }
    assert {r.host for r in bed.requests if TOKEN in str(r.headers)} == {"github.test"}
    assert cli.rows("SELECT count(*) FROM ranks") != [(0,)]
    cited = {("acme/old", "awesome.md"), (remote, "https://lists.example/all")}
    assert set(cli.rows("SELECT subject, source FROM citations")) == cited

    bed.requests.clear()
    bed.registry.clock_ahead = -7000  # long ago by our clock, and still after the last pass
    bed.registry.set_status("test.back/rolled", "deleted", version="2")
    bed.registry.add("test.spoilt/later", version="2", remotes=[{"url": 5}])
    bed.registry.add("test.spoilt/deleted", remotes=[{"url": 5}], status="deleted")
    before = dict(cli.rows("SELECT name, observed_at FROM servers"))

    summary = harvest(cli, *cite, code=3, github_token=TOKEN)

    assert summary["failures"] == [
        "https://lists.example/all keeps its old citations: it answered 404"
    ]
    assert set(cli.rows("SELECT subject, source FROM citations")) == cited
    assert summary["registry"] == {"entries": 1, "malformed": 3, "complete": True}
    assert {r.host for r in bed.requests} == {"registry.test", "lists.example", DOCKER_HUB, TOKENS}
    now = entries(cli)
    assert (now["test.back/rolled"]["version"], now["test.back/rolled"]["status"]) == (
        "1",
        "active",
    )
    assert now["test.spoilt/deleted"]["status"] == "deleted"
    unconfirmed = {
        n for n, at in cli.rows("SELECT name, observed_at FROM servers") if at == before[n]
    }
    assert unconfirmed == {"test.spoilt/later", "card:own.example"}
    for file in filter(lambda path: path.is_file(), cli.folder.rglob("*")):
        assert TOKEN.encode() not in file.read_bytes() and b"hunter2" not in file.read_bytes(), file

    cli.run("watch", "--harvested", "--add", "--tier", "5").expect(0)
    watched = cli.rows("SELECT url FROM endpoints WHERE tier = 5")
    assert set(watched) == {(remote,), (own,), ("https://127.0.0.1/mcp",)}


def test_it_resumes_after_kill_9(cli, bed):
    for number in range(250):
        bed.registry.add(f"test.many/s{number:03}", packages=[f"npm:p{number}"] * (number < 8))
    bed.registry.play_next({"status": None, "hold": True}, after=2)
    running = cli.start("harvest")
    wait_until(lambda: len(bed.seen("registry.test")) == 3)
    cli.run("crawl", "facts").refused("another `harvest`")
    running.kill()
    assert len(entries(cli)) == 200

    bed.requests.clear()
    bed.npm.play_next({"status": None, "hold": True}, after=7)
    running = cli.start("harvest")
    wait_until(lambda: len(facts(cli)) == 15)  # OSV did not wait for npm
    running.kill()
    assert queries(bed)[0]["cursor"].startswith("test.many/s199")
    assert len(entries(cli)) == 250

    bed.requests.clear()
    feed = cli.folder / "facts.jsonl"
    done = cli.start("crawl", "facts", "-o", feed, module="scrapy", cwd=ROOT).finish().expect(0)
    assert done.out == "npm: 1 known, 0 unknown\n"
    assert len(bed.requests) == len(lines(feed)) == 1


def test_a_pass_that_breaks_off_moves_no_watermark(cli, bed):
    for number in range(120):
        bed.registry.add(f"test.many/s{number:03}")
    bed.registry.play_next(json_route({}, 500), times=8, after=1)
    done = cli.run("crawl", "registry").expect(3)
    assert "the pass is incomplete" in done.out
    assert "answered 500" in done.err and "again to go on" in done.err

    bed.requests.clear()
    bed.registry.fail_next(400)  # the cursor has expired
    circle = json_route({"servers": [], "metadata": {"nextCursor": "again"}})
    bed.registry.play_next(circle, times=2, after=1)
    assert "circle" in harvest(cli, "--only", "registry", code=3)["failures"][0]
    assert ["cursor" in query for query in queries(bed)] == [True, False, True, True]
    assert not any("updated_since" in query for query in queries(bed))


def test_a_pass_outlasts_a_slow_page_and_a_brief_outage(cli, bed):
    bed.registry.add("test.one/x")
    bed.registry.play_next({"status": None, "hold": True})
    bed.registry.fail_next(502, times=4)
    assert harvest(cli, download_timeout=0.3)["registry"]["entries"] == 1


def test_limits_and_outages_leave_facts_unknown(cli, bed):
    for n in range(40):
        packages = [f"npm:p{n}", f"pypi:p{n}"]
        bed.registry.add(f"test.many/s{n}", repository=f"github.com/o/r{n}", packages=packages)
        bed.github.add_repository(f"o/r{n}")
        bed.npm.add(f"p{n}")
    bed.github.limit(5, 3600)
    bed.npm.fail_next(429, retry_after=1)
    bed.pypi.play_next({"status": None, "hold": True}, times=1000)
    bed.osv.fail_next(503, times=1000)

    summary = harvest(cli, code=3, download_timeout=0.5)["facts"]

    counts = {service: (told["known"], told["unknown"]) for service, told in summary.items()}
    assert counts == {"GitHub": (5, 35), "npm": (40, 0), "PyPI": (0, 40), "OSV": (0, 80)}
    assert "CARDPROBE_GITHUB_TOKEN" in next(iter(summary["GitHub"]["reasons"]))
    assert len(bed.seen("github.test")) == 5
    assert len(bed.seen("pypi.test")) < 8 and len(bed.seen("osv.test")) < 60
    first, *_, last = bed.seen("npm.test")
    assert last.at - first.at >= 1
    query = "SELECT count(*) FROM facts WHERE value IS NULL AND attempted_at AND why_unknown != ''"
    assert cli.rows(query) == [(155,)]

    bed.requests.clear()
    for service in bed.pypi, bed.osv:
        service.recover()
    bed.github.token = "another"
    cli.rows("UPDATE facts SET observed_at = '2020-01-01T00:00:00.000Z' WHERE subject = 'npm:p3'")
    done = cli.run("harvest", "--only", "facts", github_token=TOKEN).expect(3)
    assert "401" in done.err and TOKEN not in done.err + done.out
    assert "OSV: 80 known, 0 unknown" in done.out
    assert [request.method for request in bed.seen("github.test")] == ["POST", "GET"]
    assert [request.path for request in bed.seen("npm.test")] == ["/p3"]


def test_a_detected_mirror_proves_nothing_missing(cli, bed):
    bed.registry.add("test.some/x", packages=["npm:absent", "npm:@corp/absent", "pypi:absent"])
    bed.add({"url": "https://mirror.test", "routes": []})
    (folder := cli.folder / "bin").mkdir()
    listed = """; "default" config from default values
registry = "https://npm.test/"
; "user" config from .npmrc
@corp:registry = "https://me:secret@mirror.test/secret/"
"""
    (folder / "npm").write_text(f"#!/bin/sh\necho '{listed}'")
    (folder / "npm").chmod(0o755)
    cli.env["PATH"] = str(folder)

    harvest(cli, code=3, npm_url=None, pypi_url=None)

    known = facts(cli)
    assert known["package npm:absent"] == {"exists": False}
    assert "mirror" in known["package npm:@corp/absent"]
    assert "CARDPROBE_PYPI_URL" in known["package pypi:absent"]
    assert "authorization" not in bed.seen("mirror.test")[0].headers
    assert "secret" not in str(cli.rows("SELECT * FROM facts"))


def test_many_hosts_need_a_contact_before_any_fact_is_asked(cli, bed):
    remotes = [f"https://h{number}.example/mcp" for number in range(101)]
    bed.registry.add("test.wide/x", remotes=remotes, packages=["npm:x"])
    assert "CARDPROBE_CONTACT" in cli.run("harvest").expect(2).err
    assert {request.host for request in bed.requests} == {"registry.test"}
    assert cli.rows("SELECT count(*) FROM ranks") == [(1,)]


def test_an_unknown_stage_is_refused_before_anything_is_sent(cli, bed):
    cli.run("harvest", "--only", "fact").refused("'fact'")
    assert not bed.requests


def test_preflight_fetches_for_its_one_name_and_waits_for_no_limit(cli, bed):
    mine, other = cli.hosts("mcp", 2, *mcp_server())
    bed.registry.add("test.acme/tools", remotes=[mine], packages=["npm:tools"])
    bed.registry.add("test.acme/tools-too", remotes=[other], packages=["npm:other"])
    bed.npm.add("tools")
    bed.osv.fail_next(429, retry_after=20)

    cli.run("preflight", "test.acne/tools").refused("test.acme/tools")
    assert [query.get("search") for query in queries(bed)] == [None, "tools"]

    bed.requests.clear()
    done = cli.run("preflight", "test.acme/tools").expect(3)
    assert done.err == "warning: OSV: rate limited for 20 s\n"
    assert {r.host for r in bed.requests} == {"npm.test", "osv.test", "mcp0.example"}
    assert facts(cli).keys() == {"package npm:tools", "advisories npm:tools"}


def test_a_retry_is_counted_and_explained(cli, bed):
    bed.registry.fail_next(503, times=1)
    log = cli.run("harvest", "--only", "registry", "-s", "LOG_LEVEL=DEBUG").expect(0).err
    assert "Retry (api_failure): the registry: it answered 503" in log
    assert "'cardprobe/retry/api_failure': 1" in log
