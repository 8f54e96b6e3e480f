import json

import pytest

from cardprobe.cards import catalog
from cardprobe.cards.discovery import (
    CATALOG_PATH,
    CLASSIC_PATHS,
    MAX_CATALOG_FETCHES,
    OAUTH_PATH,
    discover,
)
from cardprobe.cards.fetch import CARD_MEDIA_TYPE
from cardprobe.cards.scan import draw_sample, scan_line
from cardprobe.wire import Failure, Reply
from tests.harness import SHARED_CASES, lines, needs_shared

ORIGIN = "https://a.example"
FIRST, SECOND, THIRD = CLASSIC_PATHS
VALID = {"name": "classic", "url": "https://a.example/mcp"}
CURRENT = {"name": "example.a/mcp", "remotes": [{"url": "https://a.example/new"}]}
PAGE = Reply(200, {"content-type": "text/html"}, b"<!doctype html>")


def scan(site, otherwise=None):
    """Gives the domain's line, and the paths that were asked for."""
    talk, asked, reply = discover(ORIGIN), [], None
    try:
        while True:
            asked.append(talk.send(reply).url.removeprefix(ORIGIN))
            reply = site.get(asked[-1], otherwise or Reply(404))
            if not isinstance(reply, Reply):
                reply = Reply(
                    200, body=reply if type(reply) is bytes else json.dumps(reply).encode()
                )
    except StopIteration as done:
        return scan_line("a.example", None, done.value), asked


def moved(to):
    return Reply(301, {"location": to})


def listing(*entries, version="1.0"):
    return {"specVersion": version, "entries": list(entries)}


def card_at(url):
    return {"type": CARD_MEDIA_TYPE, "url": url}


def nested(depth):
    entry = {"mediaType": CARD_MEDIA_TYPE, "data": CURRENT}
    for _ in range(depth):
        entry = {"type": "application/ai-catalog+json", "data": listing(entry)}
    return listing(entry)


def test_the_first_valid_card_wins_and_the_others_are_kept():
    line, asked = scan({FIRST: CURRENT, SECOND: VALID, OAUTH_PATH: {"issuer": ORIGIN}})
    assert (line["found"], line["valid"], line["url"]) == (True, True, ORIGIN + SECOND)
    assert line["endpoints"] == ["https://a.example/mcp", "https://a.example/new"]
    assert (len(line["other_cards"]), line["oauth_metadata"]) == (1, {"issuer": ORIGIN})
    assert asked == [FIRST, SECOND, OAUTH_PATH]


@pytest.mark.parametrize(
    "site",
    [
        {THIRD: CURRENT},
        {FIRST: b'{"name": "comma", "url": "https://a.example/mcp",}'},
        {FIRST: Reply(503), SECOND: CURRENT},
        {CATALOG_PATH: listing(card_at("/cards/1")), "/cards/1": VALID},
        {CATALOG_PATH: nested(4)},
        {FIRST: Reply(failure=Failure.TIMEOUT), SECOND: CURRENT},
        {
            CATALOG_PATH: listing(card_at("https://busy.example/1"), card_at("/2")),
            "https://busy.example/1": Reply(429),
            "/2": VALID,
        },
    ],
)
def test_found_but_not_valid(site):
    line, _ = scan(site)
    assert (line["found"], line["valid"], line["reason"]) == (True, False, None)


@pytest.mark.parametrize(
    ("site", "found", "reason"),
    [
        ({}, False, "not_found"),
        ({FIRST: PAGE}, False, "html"),
        ({FIRST: Reply(200, PAGE.headers, json.dumps(VALID).encode())}, False, "html"),
        ({FIRST: Reply(203, body=json.dumps(VALID).encode())}, None, "other_status"),
        ({FIRST: Reply(406)}, None, "other_status"),
        ({FIRST: {"openapi": "3.1.0", "info": {}}}, False, "not_a_card"),
        ({CATALOG_PATH: listing(card_at("/gone"))}, False, "not_found"),
        ({SECOND: Reply(401)}, None, "login"),
        ({FIRST: moved("/login?next=x"), "/login?next=x": PAGE}, None, "login"),
        ({FIRST: Reply(403, {"cf-mitigated": "challenge"})}, None, "bot_challenge"),
        ({THIRD: Reply(500)}, None, "server_error"),
        ({FIRST: Reply(failure=Failure.ROBOTS)}, None, "robots"),
        ({FIRST: Reply(200, body=b"{", truncated=True)}, None, "too_large"),
        ({FIRST: moved(FIRST)}, None, "too_many_redirects"),
        ({CATALOG_PATH: nested(5)}, None, "catalog_too_big"),
        ({CATALOG_PATH: nested(0) | {"specVersion": "2.0"}}, None, "catalog_too_new"),
    ],
)
def test_absent_is_kept_apart_from_could_not_tell(site, found, reason):
    line, asked = scan(site)
    assert (line["found"], line["reason"], line["body"]) == (found, reason, None)
    assert OAUTH_PATH not in asked


@pytest.mark.parametrize(("hops", "found"), [(5, True), (6, None)])
def test_five_redirects_are_followed(hops, found):
    site = {FIRST: moved("/1"), f"/{hops}": VALID}
    line, _ = scan(site | {f"/{n}": moved(f"/{n + 1}") for n in range(1, hops)})
    assert (line["found"], line["final_url"]) == (found, found and f"{ORIGIN}/5")


@pytest.mark.parametrize(
    "reply", [Reply(failure=Failure.DNS), Reply(failure=Failure.TLS), Reply(429)]
)
def test_a_host_that_fails_or_throttles_costs_one_attempt(reply):
    line, asked = scan({}, otherwise=reply)
    assert (line["found"], asked) == (None, [FIRST])


def test_a_catalog_that_loops_or_never_ends_is_bounded():
    loop = {"type": "application/ai-catalog+json", "url": CATALOG_PATH}
    line, asked = scan({CATALOG_PATH: listing(loop, *(card_at(f"/{n}") for n in range(800)))})
    assert (line["found"], len(asked)) == (None, 4 + MAX_CATALOG_FETCHES)


@needs_shared
def test_real_shaped_catalogs():
    for expected in lines(SHARED_CASES / "catalogs-expected.jsonl"):
        domain = expected["domain"]
        document = json.loads((SHARED_CASES / "catalogs" / f"{domain}.json").read_bytes())
        found = catalog.entries(document, f"https://{domain}{CATALOG_PATH}")
        assert [entry.url for entry in found] == expected["card_urls"], domain


def test_a_sample_depends_on_the_seed_and_not_on_order_or_repeats():
    listed = [(f"d{n}.example", n) for n in range(1000)]
    drawn = draw_sample(listed, 3, "7")
    assert drawn == sorted(drawn, key=lambda pair: pair[1])
    assert set(draw_sample([*listed[::-1], *listed], 3, "7")) == set(drawn)
    assert set(drawn) < set(draw_sample(listed, 10, "7"))
    assert draw_sample(listed, 3, "8") != drawn
    assert draw_sample(listed, 5000, "7") == listed
