import json

import pytest

from cardprobe.rule.card import SavedCard
from cardprobe.rule.wording import (
    MAX_CHARACTERS_PER_CARD,
    MAX_SENTENCES_PER_CARD,
    SharedWording,
    shared_wording,
)

SENTENCE = "Search the product catalogue and place orders."
OTHER = "Every answer comes with a link to its source page."


def card(domain, description, **more):
    return SavedCard(domain, json.dumps({**more, "description": description}).encode())


def groups(*cards):
    return [entry.domains for entry in shared_wording(cards)]


def test_a_sentence_is_found_at_any_depth_whatever_its_case_and_spacing():
    shouted = SENTENCE.upper().replace(" ", " \n")
    cards = [
        card("a.example", f"Only we say this about ourselves. {SENTENCE}"),
        card("www.a.example", SENTENCE),
        card("b.example", "", tools=[{"about": [shouted]}]),
    ]
    domains = ("a.example", "b.example", "www.a.example")
    assert shared_wording(cards) == [SharedWording(SENTENCE, domains, 2)]


def test_one_site_does_not_share_with_itself():
    assert groups(card("a.acme.co.uk", SENTENCE), card("b.acme.co.uk", SENTENCE)) == []


@pytest.mark.parametrize(
    ("domain", "name", "more"),
    [
        ("beta.example", "Beta", {}),
        ("beta.example", "docs.beta.example", {}),
        ("beta.example", "https://beta.example/shop", {}),
        ("blue-bottle.example", "Blue Bottle", {}),
        ("bb.example", "Blue Bottle", {"serverInfo": {"name": "Blue Bottle MCP Server"}}),
        ("bb.example", "Blue Bottle", {"name": "example.bb/blue-bottle"}),
    ],
)
def test_a_template_is_seen_through_the_name_put_into_it(domain, name, more):
    template = "Ask {} about its products and prices."
    cards = (
        card("acme.example", template.format("Acme")),
        card(domain, template.format(name), **more),
    )
    assert groups(*cards) == [("acme.example", domain)]


def test_a_site_named_for_an_everyday_word_still_matches():
    domains = ("a.example", "b.example", "search.example")
    assert groups(*(card(domain, SENTENCE) for domain in domains)) == [domains]


def test_prose_without_spaces_counts():
    text = "このサイトの記事を検索して内容を取得できます。"
    assert groups(card("a.example", text), card("b.example", text)) == [("a.example", "b.example")]


@pytest.mark.parametrize(
    "value",
    ["Only four words here", "https://c.example/a/b/c/d/e", "get_all_the_open_orders", {OTHER: 1}],
)
def test_what_is_not_prose_does_not_count(value):
    assert groups(card("a.example", value), card("b.example", value)) == []


def test_entries_are_folded_and_ordered_whatever_the_order_of_cards():
    longest = "This is by far the longest of the sentences that anybody shares."
    cards = [
        card("a.example", f"{OTHER} {longest} {SENTENCE}"),
        card("b.example", f"{SENTENCE} {longest} {OTHER}"),
        card("c.example", SENTENCE),
        SavedCard("d.example", SENTENCE.encode()),
    ]
    expected = [
        SharedWording(SENTENCE, ("a.example", "b.example", "c.example"), 3),
        SharedWording(longest, ("a.example", "b.example"), 2),
    ]
    assert shared_wording(cards) == shared_wording(reversed(cards)) == expected


@pytest.mark.parametrize(
    "filler",
    [["x" * MAX_CHARACTERS_PER_CARD], ["Some words that fill space."] * MAX_SENTENCES_PER_CARD],
    ids=["characters", "sentences"],
)
def test_a_huge_card_is_read_only_in_part_and_from_the_top(filler):
    huge = card("a.example", SENTENCE, tools=[*filler, OTHER])
    found = groups(huge, card("b.example", SENTENCE), card("c.example", OTHER))
    assert found == [("a.example", "b.example")]
