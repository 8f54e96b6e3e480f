import json

import pytest

from cardprobe.cards.validity import CLASSIC_KEYS, is_classic_valid, looks_like_card
from tests.harness import SHARED_CASES, lines, needs_shared

CARD_URL = "https://shop.example/.well-known/mcp.json"


def body_of(card):
    return card if isinstance(card, bytes) else json.dumps(card).encode()


@pytest.mark.parametrize("key", CLASSIC_KEYS)
def test_the_classic_check_wants_only_a_string_name_and_one_key(key):
    assert is_classic_valid(body_of({"name": "", key: None}))


@pytest.mark.parametrize(
    "card",
    [
        {"name": "shop", "remotes": [{"url": "https://shop.example/mcp"}]},
        {"serverInfo": {"name": "shop"}, "transport": {}},
        {"name": 1, "url": "/mcp"},
        [{"name": "shop", "url": "/mcp"}],
        b'{"name": "shop", "url": "/mcp",}',
        b"",
    ],
)
def test_the_classic_check_forgives_nothing_else(card):
    assert not is_classic_valid(body_of(card))


@pytest.mark.parametrize(
    "card",
    [
        {"name": "shop"},
        {"name": "shop", "message": "Welcome"},
        {"server_name": "shop"},
        {"serverInfo": {"name": "shop"}},
        {"mcpServers": {"shop": {"url": "/mcp"}}},
        {"remotes": [{"url": "https://{tenant}.shop.example/mcp"}]},
        [{"name": "shop"}],
        {"name": "shop", "openapi": "https://shop.example/openapi.json"},
        {"name": "shop", "tools": [], "errors": {"402": "pay first"}},
        b'\xef\xbb\xbf{"name": "shop", /* draft */}',
    ],
)
def test_a_name_or_a_claim_makes_a_card(card):
    assert looks_like_card(body_of(card), CARD_URL)


@pytest.mark.parametrize(
    "card",
    [
        {},
        {"name": " "},
        {"version": "1.0", "url": "https://shop.example"},
        {"openapi": "3.1.0", "name": "shop", "servers": [{"url": "https://shop.example/mcp"}]},
        {"swagger": "2.0", "name": "shop"},
        {"name": "NotFoundError", "message": "no such route"},
        {"name": "Not Found", "status": 404},
        {"name": "NotFound", "message": "Page not found"},
        {"name": "api", "message": "Route not found"},
        {"name": "api", "success": False},
        {"error": "no such route", "endpoint": "/.well-known/mcp"},
        {"jsonrpc": "2.0", "id": None, "error": {"code": -32000}},
        {"specVersion": "1.0", "name": "shop", "entries": []},
        b"<html></html>",
        b"null",
    ],
)
def test_other_answers_are_not_cards(card):
    assert not looks_like_card(body_of(card), CARD_URL)


@needs_shared
def test_real_cards_get_their_labels():
    for label in lines(SHARED_CASES / "cards-expected.jsonl"):
        body = (SHARED_CASES / "cards" / f"{label['domain']}.json").read_bytes()
        assert is_classic_valid(body) == label["valid"], label["domain"]
        if label["valid"] or label["endpoints"]:
            assert looks_like_card(body, CARD_URL), label["domain"]
