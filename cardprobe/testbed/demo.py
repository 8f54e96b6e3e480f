"""The made-up sites of the demo: one for each scripted host, and some whose cards lead nowhere."""

import json
from collections.abc import Iterator
from pathlib import Path

from cardprobe.jsontext import Json
from cardprobe.rule.archive import DEFAULT_CARD_PATH
from cardprobe.testbed.bed import Testbed
from cardprobe.testbed.cases import scripted_cases

_PLATFORM_URL = "https://plain-json.example/mcp"
_SHOPS = ("bikes", "books", "plants", "records", "tea")
_UNTESTABLE: dict[str, Json] = {
    "no-address": {"name": "No address", "capabilities": {"tools": {}}},
    "local-tool": {"name": "Local tool", "transport": {"type": "stdio"}},
    "tenants": {"name": "Tenants", "url": "https://{tenant}.tenants.example/mcp"},
}


def populate(bed: Testbed, scratch: Path) -> Path:
    """Sets up the hosts and the Archive, and gives the folder of their saved cards."""
    for case in scripted_cases():
        bed.add(case)
    folder = scratch / "simulated-cards"
    folder.mkdir()
    for number, (domain, card) in enumerate(_cards()):
        (folder / f"{domain}.json").write_text(card)
        if number % 4:
            captured = f"2026{number % 9 + 1:02}{number % 27 + 1:02}120000"
            bed.archive.add(f"https://{domain}{DEFAULT_CARD_PATH}", captured)
    return folder


def _cards() -> Iterator[tuple[str, str]]:
    for case in scripted_cases():
        card = {"name": case["name"], "description": case["about"], "url": case["url"]}
        yield f"{case['name']}.example", json.dumps(card)
    for shop in _SHOPS:
        description = "Search the catalogue and check an order through an agent."
        card = {"name": f"{shop} shop", "description": description, "url": _PLATFORM_URL}
        yield f"{shop}-shop.example", json.dumps(card)
    for name, card in _UNTESTABLE.items():
        yield f"{name}.example", json.dumps(card)
    yield "trailing-comma.example", '{"name": "Comma", "url": "https://plain-json.example/mcp",}'
