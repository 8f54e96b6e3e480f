import json

import pytest

from cardprobe.rule.card import MAX_CARD_BYTES, card_urls


def with_urls(number):
    return json.dumps({"endpoints": {n: f"https://a.example/{n}" for n in range(number)}}).encode()


@pytest.mark.parametrize(
    ("body", "untestable", "over_limit"),
    [
        (b'\xef\xbb\xbf{"url":"https://a.example/"}', None, False),
        (b'{"url":"http://a.example/"}', "NO_URL", False),
        (b'{"url":"https://{a}.example/"}', "ONLY_TEMPLATED", False),
        (b'[{"url":"https://a.example/"}]', "UNREADABLE", False),
        (b'{"url":"https://a.example/",}', "UNREADABLE", False),
        (b'{"name":"\xff"}', "UNREADABLE", False),
        (b"{}".ljust(MAX_CARD_BYTES), "NO_URL", False),
        (b"{}".ljust(MAX_CARD_BYTES + 1), "UNREADABLE", True),
        (b'{"a":' * 100 + b"1" + b"}" * 100, "NO_URL", False),
        (b'{"a":' * 101 + b"1" + b"}" * 101, "UNREADABLE", True),
        (with_urls(1000), None, False),
        (with_urls(1001), "UNREADABLE", True),
    ],
    ids=lambda value: str(len(value)) if isinstance(value, bytes) else None,
)
def test_untestable_cards_and_limits(body, untestable, over_limit):
    found = card_urls(body)
    assert (found.untestable, found.over_limit) == (untestable, over_limit)
