"""What must hold on every route. They are taken from the routers, so a new one is covered too."""

import json
import re
from functools import partial
from xml.etree import ElementTree

import pytest
from lxml import html
from prometheus_client.parser import text_string_to_metric_families

from cardprobe.census.entry import ServerEntry
from cardprobe.census.policies import policy_from
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage.database import pack
from cardprobe.serve.app import ROUTERS
from cardprobe.serve.directory.listings import SORTS
from tests.protocol.fakes import NEWEST, http
from tests.serve import ledgers
from tests.serve.ledgers import DOWN, HOUR, NOW, Filling, gated, healthy, id_of, moved, url_of
from tests.serve.market import adding, publish

A = id_of("a")
SERVER = "example.a/tool"
ROUTES = [route.path_format for router in ROUTERS for route in router.routes]
# With a policy, so that the routes of the registry answer.
site_for = partial(ledgers.site_for, policy=policy_from({"name": "ours", "extends": "baseline@1"}))
HOSTILE = "<script>x()</script>\"'><img src=x>]]>&\x00\x1b\u202e\uffff\ud800\n# TYPE x"
NEEDED = {"search": "?q=tool", "inclusion": "?index=0&size=1", "consistency": "?first=1&second=2"}
# The log keeps a leaf for each erased record. tests/audit checks what is left in it.
OF_THE_LOG = re.compile(r".*/log(?!/corrected)(/.*)?")


def paths(key=A, seq=3):
    given = {"id": key, "key": key, "seq": seq, "name": SERVER, "policy": "strict@1"}
    given |= {"namespace": "example.b", "product": "tool", "version": "latest"}
    given["event_id"] = f"{key}-{(NOW - 2 * HOUR) * 1000}-state_changed"
    yield from (route.format(**given) + NEEDED.get(route.split("/")[-1], "") for route in ROUTES)
    yield from ("/openapi.json", f"/feed.atom?endpoint={key}", f"/dispute?endpoint={key}")


def with_server(filling, text):
    with adding(filling.path) as census:
        census.add(ServerEntry(SERVER, text, text, remotes=(url_of("a"),)), remote=None)
        publish(census, ServerEntry("example.b/tool", version="1"))


@pytest.fixture
def web(web, filling):
    web.app.state.site = site_for(filling.path)
    return web


def with_history(filling, text):
    """Every kind of record, each holding this text. The third event is a change of state."""
    filling.add("a", 5, ["secret.test"])
    filling.see("a", healthy(text, [{"name": text, "description": "one"}]), 5 * HOUR, vantage="far")
    tools = [{"name": text, "description": text, text: {text: text}}]
    changed = healthy(text, tools, NEWEST, headers={"x-note": "<script>x()</script>"})
    filling.see("a", changed, 4 * HOUR, vantage="far")
    body = text.encode(errors="replace")
    filling.see("a", {"POST": http(503, body)}, 3 * HOUR, 2 * HOUR, vantage="far")
    filling.see("a", changed, HOUR, vantage="far")
    filling.correct("a", body.decode())
    with_server(filling, text)


def everything(web):
    queries = [f"sort={sort}" for sort in SORTS]
    queries += ["q=secret", "tier=5", "vantage=far", f"revision={NEWEST}", "state=open"]
    queries += ["state=skipped", "status=open", "status=opted_out"]
    queries += ["up=true", "up=false", "up=unknown", "q=secret&up=false"]
    lists = [f"{path}?{query}" for path in ("/", "/api/v1/endpoints") for query in queries]
    return {
        path: web.get(path).text for path in (*paths(), *lists) if not OF_THE_LOG.fullmatch(path)
    }


@pytest.mark.parametrize("way", ["ledger", "file", "reason"])
def test_after_an_opt_out_nothing_tells_it_from_one_that_never_had_a_history(
    web, filling, tmp_path, way
):
    blank = Filling(tmp_path / "blank.sqlite")
    blank.add("a")
    with_server(blank, None)
    blank.ledger.add_optout("a.example", Source.REQUEST)
    with_history(filling, "secret")
    for ledger in filling, blank:
        ledger.see("b", healthy(ms=7))
        ledger.see("c", DOWN)
    web.app.state.site = site_for(blank.path)
    expected = everything(web)
    blank.ledger.close()
    listed = tmp_path / "optouts.txt"
    listed.write_text("other.example\n")
    web.app.state.site = site_for(filling.path, optout_file=listed)
    assert "secret" in web.ok("/").text

    # Each way leaves the rows in the ledger.
    if way == "file":
        listed.write_text("a.example\n")
    elif way == "ledger":
        filling.db.execute("INSERT INTO optouts VALUES ('a.example/mcp', 'request', '', NULL)")
    else:
        filling.db.execute("UPDATE endpoints SET reason = 'opted_out' WHERE public_id = ?", (A,))

    for path, text in everything(web).items():
        assert text == expected[path], path
    assert web.api(f"endpoints/{A}") == {"id": A, "url": url_of("a"), "status": "opted_out"}
    assert "opted out" in expected[f"/endpoints/{A}"]
    assert "opted out" in expected[f"/badge/{A}.svg"]


def test_an_opt_out_outlasts_its_file(web, filling, tmp_path):
    filling.see("a", healthy())
    listed = tmp_path / "optouts.txt"
    listed.write_text("a.example\n")
    web.app.state.site = site_for(filling.path, optout_file=listed)
    for spoil in (lambda: listed.write_text("")), listed.unlink:
        spoil()
        assert web.names(status="opted_out") == ["a"]


def test_a_redirect_publishes_nothing_of_a_target_that_opted_out(web, filling):
    filling.see("a", moved("a", healthy()))
    assert len(web.api(f"endpoints/{A}")["exchanges"]) > 1
    filling.db.execute("INSERT INTO optouts VALUES ('a.example/new', 'request', '', NULL)")
    assert web.api(f"endpoints/{A}") == {"id": A, "url": url_of("a"), "status": "opted_out"}


def test_a_lock_does_not_publish_the_metadata_of_one_who_opted_out(web, filling):
    filling.see("a", gated("a"))
    before = {each["url"] for each in web.api(f"endpoints/{A}")["exchanges"]}
    filling.db.execute("INSERT INTO optouts VALUES ('a.example/m', 'request', '', NULL)")
    after = {each["url"] for each in web.api(f"endpoints/{A}")["exchanges"]}
    assert before - after == {"https://a.example/m"}


def test_a_strangers_text_stays_text(web, filling):
    with_history(filling, HOSTILE)
    stored = HOSTILE.encode(errors="replace").decode()
    # An imported ledger can hold it anywhere.
    filling.db.execute("UPDATE vantages SET name = ?", (stored,))
    filling.db.execute(
        "UPDATE endpoints SET url = url || :x, revision = :x, reason = :x, domains = :listed",
        {"x": stored, "listed": json.dumps([HOSTILE])},
    )
    quoting = set()
    for path in (*paths(), "/?q=%22%3E%3Cscript%3E&revision=%22%3E%3Cscript%3E"):
        reply = web.ok(path)
        kind = reply.headers["content-type"]
        if "html" in kind:
            assert not html.fromstring(reply.text).xpath("//script | //img[@src='x']"), path
            assert not re.search("[\x00\x1b\u202e]", reply.text), path
            text = html.fromstring(reply.text).text_content()
        elif "xml" in kind:
            tree = ElementTree.fromstring(reply.content)
            assert not [e for e in tree.iter() if e.tag.endswith(("script", "img"))], path
            text = "".join(tree.itertext())
        elif "json" in kind:
            text = str([json.loads(line) for line in reply.content.splitlines()])
        elif path == "/metrics":
            families = list(text_string_to_metric_families(reply.text))
            assert all(family.name.startswith("cardprobe_") for family in families)
            text = str(families)
        else:
            continue
        if "<script>x()</script>" in text:
            quoting.add(path)
    assert quoting >= {"/", f"/endpoints/{A}", "/feed.atom", "/metrics", "/api/v1/events"}
    assert quoting >= {"/search?q=tool", f"/servers/{SERVER}", f"/api/v1/preflight/{SERVER}"}


def test_an_odd_imported_record_is_left_out_and_takes_nothing_with_it(web, filling):
    with_history(filling, "name")
    filling.db.execute("UPDATE events SET details = '{\"from\": 1}' WHERE seq = 1")
    filling.db.execute("UPDATE events SET details = json_set(details, '$.url', 'x', '$.at', 'y')")
    odd = {"detail": 5, "oauth": {"schemes": 5}, "exchanges": [{"step": 5}]}
    filling.db.execute("UPDATE readings SET line = ?", (pack(odd),))
    for path in paths():
        web.ok(path)
    assert [(e["seq"], e["url"]) for e in web.api("events")["items"]] == [
        (2, url_of("a")),
        (3, url_of("a")),
    ]


def test_only_get_and_head_are_taken_and_every_answer_has_its_policy(web, filling):
    with_history(filling, "name")
    stamp = filling.ledger.changes_by_others()
    for path in paths():
        got, head, post = web.ok(path), web.head(path), web.post(path)
        assert (head.status_code, head.content, post.status_code) == (200, b"", 405)
        assert head.headers["content-length"] == str(len(got.content))
        for reply in got, post:
            assert reply.headers["content-security-policy"].startswith("default-src 'none'")
            assert reply.headers["x-content-type-options"] == "nosniff"
    assert filling.ledger.changes_by_others() == stamp


@pytest.mark.parametrize("key", ["0" * 16, f"{A}%00", "%ff%27"])
def test_an_unknown_id_is_a_404(web, filling, key):
    filling.add("a")
    for path in (path for path in paths(key, seq=99) if key in path or "99" in path):
        reply, said = web.get(path), "MCP: unknown" if "/badge/" in path else "There is no such"
        assert (reply.status_code, said in reply.text) == (404, True), path


def test_a_bad_parameter_is_named(web, filling):
    filling.add("a")
    huge = "9" * 30
    searches = ["page=-1", f"page={huge}", "page=x", "per_page=0", "per_page=201", "q=a%00"]
    searches += ["tier=7", f"tier={huge}", "sort=x", "state=x", "status=x", "q=" + "x" * 2001]
    cursors = ["after=-1", f"after={huge}", "limit=0", "since=1"]
    for path, queries, kind in [
        ("/", searches, "html"),
        ("/api/v1/endpoints", [*searches, "staet=open"], "json"),
        (f"/api/v1/endpoints/{A}/days", searches[:5], "json"),
        ("/api/v1/events", cursors, "json"),
        ("/events.jsonl", cursors, "json"),
        ("/metrics", ["endpoints=x"], "json"),
    ]:
        for query in queries:
            reply = web.get(f"{path}?{query}")
            assert (reply.status_code, kind in reply.headers["content-type"]) == (400, True), query
            assert f"Bad parameter {query.partition('=')[0]}" in reply.text
    assert web.get(f"/api/v1/events/{huge}/exchanges").status_code == 400
    assert "There is no page 9" in web.ok("/?page=9&utm_source=x&q=&tier=").text
    assert "No endpoint matches" in web.ok("/?q=%ed%a0%80").text


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 100])
def test_a_ledger_that_cannot_be_read_is_a_503_and_stays_as_it_is(web, tmp_path, content):
    path = tmp_path / "spoiled.sqlite"
    if content is not None:
        path.write_bytes(content)
    web.app.state.site = site_for(path)
    fixed = re.compile(r"/probe.txt|/dispute|/openapi.json|.*/(policies|\.well-known|mcp).*")
    for route in (route for route in paths() if not fixed.fullmatch(route)):
        reply = web.get(route)
        assert (reply.status_code, "be read just now" in reply.text) == (503, True), route
        assert str(tmp_path) not in reply.text
    assert (path.read_bytes() if path.exists() else None) == content


def test_openapi_types_every_answer_of_the_api(web):
    described = web.ok("/openapi.json").json()
    assert set(described["paths"]) == {route for route in ROUTES if route.startswith("/api/")}
    for path, methods in described["paths"].items():
        assert "$ref" in json.dumps(methods["get"]["responses"]["200"]), path
    assert "strip" not in described["components"]["schemas"]["Listing"]["properties"]
