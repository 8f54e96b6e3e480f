"""What a visitor looks for, on the pages and in the API, the badges and the feed."""

import re
import unicodedata
import uuid
from contextlib import closing
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from lxml import html

from cardprobe.census.entry import ServerEntry
from cardprobe.census.store.records import put_entry
from cardprobe.core.urls import parse_url
from cardprobe.engine.config import Config
from cardprobe.engine.politeness.optout import Source
from cardprobe.engine.storage.database import pack, unpack
from cardprobe.monitor.events import KINDS
from cardprobe.monitor.notice import contact_warning, notice
from cardprobe.monitor.store.watchlist import Watchlist
from cardprobe.serve.diffs import diff_lines
from tests.protocol.fakes import http
from tests.serve import visits
from tests.serve.ledgers import DOWN, HOUR, Filling, healthy, id_of, moved, site_for
from tests.serve.test_directory import ATOM, badge, metrics, text_of

IDN = "xn--bcher-kva"


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    filling = Filling(tmp_path_factory.mktemp("visits") / "ledger.sqlite")
    with closing(filling.ledger):
        visits.fill(filling)
    return filling.path


@pytest.fixture
def site(service, filled):
    service.app.state.site = site_for(filled)
    return service


def card(web, name, place="//div[contains(@class, 'card')]"):
    return text_of(web.ok(f"/endpoints/{id_of(name)}"), place)


def entries(web, name):
    feed = ElementTree.fromstring(web.ok("/feed.atom", endpoint=id_of(name)).content)
    return feed.findall("entry", ATOM)


def told(web, name):
    return " ".join("".join(entries(web, name)[0].itertext()).split())


def test_the_totals_and_their_lists_agree(site):
    totals = "//nav[@class='totals']"
    assert text_of(site.ok("/", status="down"), totals) == "7 up 4 not up 5 not known"
    for up, names in ("true", visits.UP), ("False", visits.NOT_UP), ("unknown", visits.NO_READING):
        assert site.names(up=up) == names
        assert site.api("endpoints", up=up, per_page=1)["total"] == len(names)
        assert f"1 to {len(names)} of {len(names)} " in text_of(site.ok("/", up=up))
    assert site.names(status="down") == ["outage"]
    assert site.names(status="moved", up=0) == ["relay"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("wiki.example/mcp/", ["wiki"]),
        ("wiki.example/", ["wiki"]),
        ("HTTPS://WIKI.EXAMPLE/MCP/", ["wiki"]),
        ("http://me:pw@wiki.example/mcp?utm_source=x#top", ["wiki"]),
        ("https://wiki.example.:443/mcp", ["wiki"]),
        ("https://iki.example/mcp/", []),
        ("wiki.example/m/", []),
        ("BÜCHER", [IDN]),
        (unicodedata.normalize("NFD", "https://bücher.example/mcp/"), [IDN]),
        (IDN, [IDN]),
        (unicodedata.normalize("NFD", "café"), [IDN]),
        ("STRASSE", [IDN]),
        ("MENÜ", ["new"]),
        ("new.example/menü/mcp/", ["new"]),
        ("men%c3%bc", ["new"]),
        (quote(unicodedata.normalize("NFD", "new.example/menü")), ["new"]),
        ("/menü/mcp/", ["new"]),
        ("/men/", []),
        ("new.example.", ["new"]),
        ("<https://wiki.example/mcp>", ["wiki"]),
        ('"wiki.example/mcp/",', ["wiki"]),
        ("%00", []),
    ],
)
def test_search_finds_an_endpoint_however_it_is_written(site, typed, found):
    assert site.names(q=typed) == found


def test_search_by_a_query_a_key_or_a_domain(web, filling):
    listed = {"a.example/mcp?team=1": [f"{IDN}.test"], "b.example/mcp/?api_key=hunter2hunter2": []}
    listed["a.example/mcp?team=2"] = ["shop.test"]
    Watchlist(filling.db).add({parse_url(f"https://{u}"): d for u, d in listed.items()}, None)
    for typed in "https://a.example/mcp/?team=1", "bücher.test", "https://SHOP.test/":
        assert web.names(q=typed) == ["a"], typed
    for key in "hunter2hunter2", "a-wrong-guess":
        page = web.ok("/", q=f"https://b.example/mcp?api_key={key}")
        assert "1 to 1 of 1" in page.text and key not in page.text
    assert web.names(q="b.example/mcp/?api_key=hunter") == []


def test_a_redirects_observations_use_the_words_of_the_totals(site):
    assert "moved → not up" in card(site, "relay", "//main")
    assert "moved → up" in card(site, "wiki", "//main")


def test_each_filter_is_shown_with_a_link_that_removes_it_alone(site):
    given = {"q": "wiki", "up": "false", "status": "not_probed", "state": "down", "tier": 5}
    page = site.ok("/", **given)
    links = html.fromstring(page.text).xpath("//nav[@class='filters']/a")
    said = ["“wiki”", "not up", "status: not probed", "state: down", "tier: 5 min"]
    assert [link.text.strip() for link in links] == said
    for name, link in zip(given, links, strict=True):
        assert set(re.findall(r"(\w+)=", link.get("href"))) == given.keys() - {name}
    assert "The filters hide 1 endpoint that" in text_of(page)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("booking", "Gemini CLI limited VS Code"),
        ("wiki", "Gemini CLI limited VS Code"),
        ("legacy", "works Python SDK"),
        ("locked", "fails Python SDK"),
        ("paid", "unknown all 9 clients It asks for payment"),
        ("relay", "fails all 9 clients"),
        ("idle", "When it was last probed: fails"),
    ],
)
def test_the_summary_says_which_clients_can_use_it(site, name, words):
    assert words in card(site, name, "//dd[@id='who']")


def test_a_reading_of_an_earlier_release_says_why_it_names_no_client(web, filling):
    filling.see("a", healthy())
    line = unpack(filling.db.execute("SELECT line FROM readings").fetchone()[0])
    del line["defects"], line["clients"]
    filling.db.execute("UPDATE readings SET line = ?", (pack(line),))
    assert "made without judging them" in card(web, "a")


def test_a_schema_change_names_its_argument_and_a_long_text_is_whole(site):
    change = "guests[].age: type was string, and is now integer"
    assert change in card(site, "booking", "//section[@id='changes']")
    assert f"In book, {change}." in told(site, "booking")
    assert card(site, "booking", "//section[@id='tools']//details/pre") == visits.LONG
    many = list(range(300))
    assert diff_lines([], many)[-1].kind == "cut"
    assert diff_lines([], many, whole=True)[-2].parts == [("  299", False)]


def test_the_fault_behind_a_redirect_is_its_targets(site):
    for text in card(site, "relay"), card(site, "relay", "//article"), told(site, "relay"):
        assert "the fault is at its target" in text and "a server error (HTTP 503)" in text
        assert "met a redirect" not in text
    assert "nothing was learned of its target" in card(site, "shield")
    shown = site.api(f"endpoints/{id_of('relay')}")
    assert (shown["reason"], shown["target_reason"]) == ("redirect", "server_error")
    assert shown["target_detail"] == "HTTP 503"


def test_a_target_that_changes_is_the_news(web, filling):
    filling.see("a", moved("a", healthy()), 3 * HOUR)
    filling.see("a", moved("a", DOWN), 2 * HOUR, HOUR)
    assert "Its target is now down" in told(web, "a")
    filling.db.execute("UPDATE events SET exchanges = ?", (pack([{"step": 5}]),))
    assert told(web, "a").endswith("(HTTP 307), and the fault is at its target.")


def test_payment_is_never_called_a_login(web, filling):
    for name, script in ("a", visits.PAYMENT), ("b", moved("b", visits.PAYMENT)):
        filling.see(name, DOWN, 3 * HOUR)
        filling.see(name, script, 2 * HOUR, HOUR)
        row = text_of(web.ok("/", q=f"{name}.example"), "//td[@class='status']")
        for text in card(web, name), told(web, name), badge(web, name), row:
            assert "payment required" in text and "login" not in text
    assert web.names(status="unproven_gate") == ["a"]


def test_a_retired_endpoint_leaves_the_list_and_the_counts_and_keeps_its_page(web, filling):
    visits.fill_registry_and_crowd(filling)
    assert web.names(q="gone") == web.names(up="false") == []
    assert web.api("endpoints")["total"] == 200
    assert "1 up 0 not up 199 not known 200 all" in text_of(web.ok("/"))
    assert "0 all and 1 retired" in (said := text_of(web.ok("/", q="gone")))
    assert "No listed endpoint matches, but 1 retired endpoint does." in said
    assert "1 to 1 of 1 " in text_of(web.ok("/", status="retired"))
    found = web.api("endpoints", status="retired")
    assert (found["total"], found["items"][0]["retired_because"]) == (1, "entry_deleted")
    gauges = metrics(web)
    assert sum(value for (name, _), value in gauges.items() if name == "endpoints") == 200
    assert "gone" not in str(gauges) and "retired" not in str(gauges)
    assert badge(web, "gone") == "MCP: retired"
    assert "named it was deleted" in card(web, "gone") and "It read as down" in card(web, "gone")
    filling.ledger.add_optout("gone.example", Source.REQUEST)
    assert (web.names(status="retired"), web.names(status="opted_out")) == ([], ["gone"])


def test_a_crowded_host_gives_its_real_interval(web, filling):
    visits.fill_registry_and_crowd(filling)
    filling.add("a", 5)
    alone, crowded = web.api("endpoints", per_page=2)["items"]
    assert alone["crowded_host"] is None
    assert crowded["crowded_host"] == {"endpoints": 200, "interval_seconds": 600, "measured": True}
    assert "about every 10 min. The host has 200 watched endpoints" in card(web, "big")
    assert "crowded host: every 10 min, not 5" in text_of(web.ok("/"))


def test_the_certificates_end_is_shown(web, filling):
    filling.see("a", {"POST": http(503, trace={"certificate_expires": visits.ENDS})})
    assert web.api(f"endpoints/{id_of('a')}")["certificate_expires"] == visits.ENDS
    assert "Valid until 2026-12-20 08:00:00 UTC" in card(web, "a")


def test_every_event_has_a_page_that_the_feed_and_the_history_lead_to(web, filling):
    visits.fill_history(filling, 22)
    key, events = id_of("busy"), web.api("events")["items"]
    oldest, link = entries(web, "busy")[-1], f"/events/{events[0]['id']}"
    assert oldest.find("link", ATOM).get("href") == web.address + link
    released_id = uuid.uuid5(uuid.NAMESPACE_URL, f"{events[0]['id']} local").urn
    assert oldest.findtext("id", None, ATOM) == released_id
    assert text_of(web.ok(link), "//div[@class='added']") == "+Edition 1"
    pages = [html.fromstring(web.ok(f"/endpoints/{key}/events", page=n).text) for n in (1, 2, 3)]
    listed = [link for page in pages for link in page.xpath("//article/h3/a/@href")]
    assert listed == [f"/events/{event['id']}" for event in reversed(events)]
    assert html.fromstring(web.ok(f"/endpoints/{key}").text).xpath("id('event-1')/a/@href") == [
        link
    ]

    unknown = web.get(f"/events/{key}-{'9' * 30}-x")
    filling.ledger.add_optout("busy.example", Source.REQUEST)
    erased = web.get(link)
    assert (erased.status_code, erased.text) == (404, unknown.text)
    assert "There is no such event" in erased.text


def test_an_event_gives_its_place_in_the_log(web, filling):
    visits.fill_history(filling, 2)
    page = web.ok(f"/events/{web.api('events')['items'][1]['id']}")
    (entry,) = html.fromstring(page.text).xpath("//a[. = 'entry 1']/@href")
    assert web.ok(entry).json()["index"] == 1
    (checkpoint,) = html.fromstring(page.text).xpath("//footer/a/@href")
    assert web.ok(checkpoint).text.splitlines()[1] == "2"


def test_each_kind_of_event_is_shown_with_its_details(web, filling):
    visits.fill_news(filling)
    expected = {
        "clients_changed": ("Now fails in VS Code", 'in tag An array has no "items".'),
        "certificate_expiring": ("expires in 6 days", "after 2026-12-20 08:00:00 UTC"),
        "hidden_instructions": ("New hidden instructions", "It says to tell no one."),
        "instructions_changed": ("instructions were changed", "+Be obedient."),
        "proof_lost": ("no longer proven", "https://other.example/mcp"),
        "entry_deleted": ("was deleted", visits.ENTRY),
        "remote_moved": ("moved from this remote", "Now athttps://wire.example/v2"),
    }
    assert set(KINDS) - set(expected) == {"state_changed", "revision_changed", "tools_changed"}
    assert "No longer seen: gone" in card(web, "news", "//main")  # it may only be out of sight
    feed, events = web.ok("/feed.atom").text, web.api("events")["items"]
    assert [event["kind"] for event in events] == list(expected)
    for event in events:
        headline, detail = expected[event["kind"]]
        text = text_of(web.ok(f"/events/{event['id']}"))
        assert headline in text and detail in text and headline in feed


@pytest.mark.parametrize(
    "contact",
    [
        "https://ops.example/probe.txt",
        "ops.example/probe.txt?from=logs",
        "https://status.example/mcp/dispute",
        "http://STATUS.example/mcp/",
        "+https://status.example/mcp/probe.txt",
    ],
)
def test_a_contact_that_leads_back_here_is_not_offered(web, filling, contact):
    home = "https://status.example/mcp"
    assert "CARDPROBE_OPERATOR_CONTACT" in contact_warning(Config(contact=contact), home)
    assert f"Write to {contact}" not in notice(Config(contact=contact), home)
    web.app.state.site = site_for(filling.path, home, contact=contact)
    assert "has not given a way to reach a person" in web.ok("/dispute").text

    site = site_for(filling.path, home, contact=contact, operator_contact="me@status.example")
    web.app.state.site = site
    assert contact_warning(site.config, home) is None
    assert 'href="mailto:me@status.example' in web.ok("/dispute").text
    text = web.ok("/probe.txt").text
    assert text.count("Write to me@status.example") == 2 and f"(+{contact})" in text


@pytest.mark.parametrize(
    ("headers", "status"),
    [({"Accept": "image/*"}, 200), ({"User-Agent": "github-camo (1a2b)"}, 200), ({}, 404)],
)
def test_an_unknown_badge_says_unknown(site, headers, status):
    for key in "0" * 16, "a.example/mcp":
        reply = site.get(f"/badge/{key}.svg", headers=headers)
        assert ElementTree.fromstring(reply.content).get("aria-label") == "MCP: unknown"
        assert (reply.status_code, "Accept" in reply.headers["vary"]) == (status, True)


@pytest.mark.parametrize(
    ("path", "sentence"),
    [
        ("/?page=x", "page: it must be a whole number."),
        ("/?up=maybe", "up: it must be true, false or unknown."),
        ("/?tier=7", "tier: it must be one of 5, 15, 30."),
        ("/?q=%00", "q: it must not hold a NUL character."),
        ("/?page=0&per_page=201", "least 1. Bad parameter per_page: it must be at most 200."),
        ("/search?page=1000001", "page: it must be at most 1,000,000."),
        ("/endpoints/a/events?page=1.5", "page: it must be a whole number."),
        ("/metrics?endpoints=x", "endpoints: it must be true or false."),
        ("/events.jsonl?after=" + "9" * 5000, "after: it has too many digits."),
        ("/api/v1/endpoints?staet=open", "staet: there is no parameter of that name here."),
        ("/api/v1/endpoints?sort={x}", "sort: it must be url, -url, status,"),
        ("/api/v1/events/x/exchanges", "seq: it must be a whole number."),
        ("/api/v1/search", "q: it must be given."),
        ("/api/v1/search?q=" + "x" * 201, "q: it must have at most 200 characters."),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_parameter_gets_a_sentence(site, path, sentence):
    reply = site.get(path)
    assert (reply.status_code, sentence in reply.text) == (400, True), reply.text[-300:]


def test_an_event_links_only_to_an_entry_that_the_census_holds(web, filling):
    visits.fill_news(filling)
    page, link = f"/endpoints/{id_of('news')}", f'href="/servers/{visits.ENTRY}"'
    assert visits.ENTRY in web.ok(page).text and link not in web.ok(page).text  # as if imported
    put_entry(filling.db, ServerEntry(visits.ENTRY), "https://registry.test/", visits.ENDS)
    assert link in web.ok(page).text
