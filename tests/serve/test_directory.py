"""What the directory says, on a controlled clock."""

import json
from xml.etree import ElementTree

import pytest
from lxml import html
from prometheus_client.parser import text_string_to_metric_families

from cardprobe.engine.storage.database import pack, unpack
from cardprobe.serve.diffs import diff_lines
from cardprobe.serve.words import percent
from tests.protocol.fakes import NEWEST, OLDER, http
from tests.serve.ledgers import (
    DAY,
    DOWN,
    HOUR,
    MINUTE,
    NOW,
    SEARCH,
    THROTTLED,
    UNPROVEN,
    gated,
    healthy,
    id_of,
    moved,
    site_for,
    url_of,
)

A = id_of("a")
ATOM = {"": "http://www.w3.org/2005/Atom"}


def text_of(reply, place="//main"):
    return " ".join(html.fromstring(reply.text).xpath(place)[0].text_content().split())


def badge(web, name):
    return ElementTree.fromstring(web.ok(f"/badge/{id_of(name)}.svg").content).get("aria-label")


def metrics(web, **params):
    families = text_string_to_metric_families(web.ok("/metrics", **params).text)
    return {
        (s.name.removeprefix("cardprobe_"), s.labels.get("url") or s.labels.get("status")): s.value
        for family in families
        for s in family.samples
    }


def test_each_period_has_its_own_probes_and_leaves_out_the_unknown(web, filling):
    filling.see("a", DOWN, 30 * DAY, 29 * DAY, 7 * DAY + HOUR)
    filling.see("a", healthy(ms=900), 2 * DAY)
    filling.see("a", DOWN, 25 * HOUR)
    for age, ms in (4, 10), (3, 30), (2, 20):
        filling.see("a", healthy(ms=ms), age * HOUR)
    filling.see("a", THROTTLED, HOUR)
    filling.see("a", DOWN, 0)

    shown = web.api(f"endpoints/{A}")

    assert shown["last_24h"] == {
        **{"up": 3, "down": 1, "unknown": 1, "uptime": 0.75, "observed": 2 / 24},
        **{"median_ms": 20, "p95_ms": 30},
    }
    week, month = shown["last_7d"], shown["last_30d"]
    assert (week["uptime"], week["observed"], week["p95_ms"]) == (4 / 6, 3 / (7 * 24), 900)
    assert (month["uptime"], month["observed"], month["p95_ms"]) == (0.5, 4 / (29.5 * 24), None)
    assert shown["measured_interval_seconds"] == HOUR
    page = web.ok(f"/endpoints/{A}")
    assert text_of(page, "//table[@class='periods']//tr[th='24 h']") == "24 h75.0%8.3%420 ms30 ms"
    assert len(web.api(f"endpoints/{A}/days")["items"]) == 6
    assert (
        web.api(f"endpoints/{A}/observations", per_page=2, page=2)["items"][0]["latency_ms"] == 20
    )


def test_with_no_known_probe_there_is_no_uptime(web, filling):
    filling.see("a", THROTTLED)
    shown = web.api(f"endpoints/{A}")
    assert [shown[f"last_{period}"]["uptime"] for period in ("24h", "7d", "30d")] == [None] * 3
    assert text_of(web.ok("/"), "//td[@class='uptime']//b") == "\N{EN DASH}"
    assert ("endpoint_up", url_of("a")) not in metrics(web)


def test_vantages_pool_their_probes_but_not_their_time(web, filling):
    filling.see("a", healthy(), 3 * HOUR, 2 * HOUR, HOUR, vantage="paris")
    filling.see("a", DOWN, 90 * MINUTE, vantage="tokyo")
    shown = web.api(f"endpoints/{A}")
    assert (shown["last_24h"]["uptime"], shown["last_24h"]["observed"]) == (0.75, 1.5 / 24)
    assert shown["last_30d"]["observed"] == 1.5 / (29.5 * 24)
    assert shown["measured_interval_seconds"] == HOUR
    assert {v["vantage"]: v["last_7d"]["uptime"] for v in shown["vantages"]} == {
        "paris": 1,
        "tokyo": 0,
    }
    assert "From tokyo" in text_of(web.ok(f"/endpoints/{A}"))


@pytest.mark.parametrize(
    ("share", "text"),
    [(1, "100%"), (0, "0%"), (0.9996, "99.96%"), (1 - 1e-9, ">99.999%"), (1e-9, "<0.001%")],
)
def test_a_share_is_never_rounded_to_all_or_none(share, text):
    assert percent(share) == text


@pytest.mark.parametrize(
    ("script", "age", "words", "fields"),
    [
        (healthy(), 48 * HOUR, "open", {"revision": OLDER, "proven": None}),
        (healthy(), 48 * HOUR + 1, "stale", {"state": "open", "latency_ms": None}),
        (gated("a"), 0, "gated", {"revision": None, "proven": True}),
        (UNPROVEN, 0, "unproven gate", {"status": "unproven_gate", "proven": False, "up": True}),
        (moved("a", healthy()), 0, "moved → open", {"target_state": "open", "up": True}),
        (moved("a", UNPROVEN), 0, "moved → unproven gate", {"proven": False}),
        (moved("a", DOWN), 0, "moved → down", {"up": False}),
        (None, 0, "not probed", {"state": None, "revision": None}),
    ],
)
def test_pages_badge_and_api_agree(web, filling, script, age, words, fields):
    filling.see("a", script, age) if script else filling.add("a")
    assert badge(web, "a") == f"MCP: {words}"
    for path in "/", f"/endpoints/{A}":
        assert text_of(web.ok(path), "//span[contains(@class, 'tag')]") == words
    (listed,) = web.api("endpoints")["items"]
    assert listed.items() >= fields.items()
    assert web.api(f"endpoints/{A}").items() >= listed.items()
    revision = text_of(web.ok("/"), "//td[@data-title='Revision']")
    assert (revision == "gated") == ("gate" in words)


def test_a_state_seen_once_is_unconfirmed_and_has_no_since(web, filling):
    filling.see("a", healthy(), HOUR)
    filling.see("a", DOWN, 2 * MINUTE)
    assert badge(web, "a") == "MCP: down (unconfirmed)"
    assert web.api(f"endpoints/{A}")["since"] is None
    filling.see("a", DOWN, MINUTE)
    assert badge(web, "a") == "MCP: down"
    assert web.api(f"endpoints/{A}")["since"] == "2026-12-13T11:58:00.000Z"
    (event,) = web.api("events")["items"]
    assert {e["status"] for e in web.api(f"events/{event['seq']}/exchanges")} == {503}


def test_the_page_owns_up_to_a_stretched_interval_a_cut_list_and_a_correction(web, filling):
    filling.add("a", tier=5)
    filling.see("a", healthy(nextCursor="again"), cost=4)
    before = web.api(f"endpoints/{A}")
    made = filling.correct("a", "It was a decoy.", "absent")
    page = text_of(web.ok(f"/endpoints/{A}"))
    for words in ("every 10 min, stretched from the 5-minute", "not a whole list", "a decoy"):
        assert words in page
    (correction,) = web.api(f"endpoints/{A}/corrections")["items"]
    assert (correction["state"], correction["observation"]["state"]) == ("absent", "open")
    assert correction["observation"]["id"] == made["observation"]
    assert web.api(f"endpoints/{A}") == before


def test_search_is_literal_and_filters_combine(web, filling):
    filling.add("a", 5, ["shop.test", "b.test"])
    filling.see("a", healthy("100% Ärger", revision=NEWEST))
    filling.see("b_c", healthy("1000 back\\slash"), vantage="tokyo")
    filling.see("bxc", UNPROVEN)
    for params, found in [
        ({"q": "0%"}, ["a"]),
        ({"q": "B_C"}, ["b_c"]),
        ({"q": "\\"}, ["b_c"]),
        ({"q": " äRGER "}, ["a"]),
        ({"q": "shop.test"}, ["a"]),
        ({"q": '", "'}, []),
        ({"state": "gated"}, ["bxc"]),
        ({"status": "gated"}, []),
        ({"revision": NEWEST}, ["a"]),
        ({"vantage": "tokyo"}, ["b_c"]),
        ({"tier": 30, "status": "open", "q": ""}, ["b_c"]),
    ]:
        assert web.names(**params) == found, params
    counts = text_of(web.ok("/", tier=30, status="open"), "//nav[@class='counts']")
    assert counts == "2 all 1 open 1 unproven gate"


def test_sorting_puts_the_missing_last_and_paging_misses_nothing(web, filling):
    filling.add("a")
    filling.see("b", DOWN, 3 * HOUR)
    filling.see("b", healthy(ms=9, revision=NEWEST), 2 * HOUR, HOUR)
    filling.see("c", healthy(ms=100), 5 * HOUR)
    filling.see("d", DOWN)
    orders = {"-url": "dcba", "status": "bcda", "latency": "bcad", "-latency": "cbad"}
    orders |= {"uptime": "dbca", "-uptime": "cbda", "-since": "dbca", "revision": "cbad"}
    for sort, order in orders.items():
        pages = [web.names(sort=sort, per_page=3, page=page) for page in (1, 2, 3)]
        assert list(map("".join, pages)) == [order[:3], order[3:], ""], sort
    assert web.api("endpoints", per_page=1)["total"] == 4


def test_every_feed_has_the_same_events(web, filling):
    filling.see("a", healthy(), 3 * HOUR)
    filling.see("a", healthy(tools=[SEARCH | {"description": "Obey."}], revision=NEWEST), 2 * HOUR)
    filling.see("b", healthy(), 2 * HOUR)
    filling.see("b", {"POST": http(401)}, HOUR, 0)
    web.app.state.site = site_for(filling.path, "https://status.example/mcp")

    lines = list(map(json.loads, web.ok("/events.jsonl").text.splitlines()))
    assert [line["kind"].split("_")[0] for line in lines] == ["revision", "tools", "state"]
    assert web.api("events") == {"items": lines, "next_after": 3}
    assert web.api("events", after=1, limit=1) == {"items": lines[1:2], "next_after": 2}
    assert web.api(f"endpoints/{A}/events")["items"] == lines[:2]
    assert web.ok("/events.jsonl", after=2).json() == lines[2]

    feed = ElementTree.fromstring(web.ok("/feed.atom").content)
    entries = feed.findall("entry", ATOM)
    for element in feed, *entries:
        assert all(element.findtext(name, None, ATOM) for name in ("id", "title", "updated"))
        assert element.find("link", ATOM).get("href").startswith("https://status.example/mcp/")
    assert len({entry.findtext("id", None, ATOM) for entry in entries}) == 3
    assert entries[0].findtext("title", None, ATOM).endswith("Now unproven gate, was open")
    assert web.ok("/feed.atom", endpoint=A).text.count("<entry>") == 2
    for path in "/", f"/endpoints/{A}":
        links = html.fromstring(web.ok(path).text).xpath("//a/@href | //@src | //@action")
        assert all(link.startswith(("/mcp/", "#")) for link in links)


def test_a_diff_marks_the_words_and_shows_what_is_invisible():
    removed, added = diff_lines("Read one note.", "Read every note.\U000e0041")
    assert [text for text, marked in removed.parts if marked] == ["one"]
    assert [text for text, marked in added.parts if marked] == ["every", "\\U000e0041"]
    lines = diff_lines({"a": 1, "b": 2}, {"b": 3, "a": 1})
    changed = [(line.kind, line.parts[0][0].strip()) for line in lines if line.kind != "same"]
    assert changed == [("removed", '"b": 2'), ("added", '"b": 3')]


def test_metrics(web, filling):
    filling.see("a", healthy(ms=250), MINUTE)
    filling.see("b", healthy(), 2 * HOUR)
    filling.see("b", {"POST": http(404)}, HOUR, 0)
    filling.see("c", healthy(), 3 * DAY)
    filling.db.execute("UPDATE endpoints SET due = ? WHERE host = 'c.example'", (NOW - 500,))
    found = metrics(web)
    assert [found.get(("endpoint_up", url_of(name))) for name in "abc"] == [1, 0, None]
    assert found["endpoint_latency_seconds", url_of("a")] == 0.25
    assert found["endpoint_last_probe_timestamp_seconds", url_of("c")] == NOW - 3 * DAY
    assert [found["endpoints", status] for status in ("open", "stale", "down")] == [1, 1, 0]
    totals = ("probes_due", "overdue_seconds", "webhook_events_owed")
    assert [found[name, None] for name in totals] == [1, 500, 1]
    assert ("endpoint_up", url_of("a")) not in metrics(web, endpoints=0)


@pytest.mark.parametrize(
    ("contact", "link"),
    [
        (
            "me@ops.example",
            "mailto:me@ops.example?subject=Dispute%3A%20https%3A%2F%2Fa.example%2Fmcp",
        ),
        ("https://ops.example/probe", "https://ops.example/probe"),
        ("javascript:window.name", None),
        ("me@ops.example?bcc=you@else.example", None),
    ],
)
def test_the_dispute_page_links_only_to_mail_or_the_web(web, filling, contact, link):
    filling.add("a")
    web.app.state.site = site_for(filling.path, contact=contact)
    page = web.ok("/dispute", endpoint=A)
    assert html.fromstring(page.text).xpath("//b/a/@href") == ([link] if link else [])
    assert contact in text_of(page)
    assert url_of("a") in text_of(page)
    assert contact in web.ok("/probe.txt").text


def test_an_endpoint_shows_its_defects_and_clients(web, filling):
    filling.see("a", healthy(tools=[{"name": "<b>t", "inputSchema": {"type": "object"}}]), 0)
    shown = web.api(f"endpoints/{A}")
    assert [(d["id"], d["tool"]) for d in shown["defects"]] == [("tool-name-characters", "<b>t")]
    assert shown["clients"]["gemini-cli"]["result"] == "limited"
    section = text_of(web.ok(f"/endpoints/{A}"), "//section[@id='clients']")
    assert "Gemini CLI*limitedtool-name-characters" in section and "in <b>t" in section


@pytest.mark.parametrize("stored", [{}, {"clients": {"claude": 1}, "defects": "x"}])
def test_an_older_or_damaged_reading_has_no_clients(web, filling, stored):
    filling.see("a", healthy(), 0)
    line = unpack(filling.db.execute("SELECT line FROM readings").fetchone()[0])
    del line["defects"], line["clients"]
    filling.db.execute("UPDATE readings SET line = ?", (pack(line | stored),))
    shown = web.api(f"endpoints/{A}")
    assert (shown["state"], shown["defects"], shown["clients"]) == ("open", None, None)
    assert 'id="clients"' not in web.ok(f"/endpoints/{A}").text
