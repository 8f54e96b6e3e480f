from itertools import pairwise

import pytest

from cardprobe.alerts.figures import is_noise

DAY = 86_400


def alerts(texts, gap=1800, abridged=False):
    known, told = {}, []
    for number, (before, after) in enumerate(pairwise(texts)):
        details = {"before": before, "after": after, "abridged": abridged}
        noise, known = is_noise("instructions_changed", details, number * gap, known)
        told.append(not noise)
    return told


@pytest.mark.parametrize(
    "figures",
    [
        ("998", "999", "1,000"),
        ("2026-12-31T23:58:00Z", "2026-12-31T23:59:00Z", "2027-01-01T00:00:00.5Z"),
        ("Wednesday, December 30th", "Thursday, December 31st", "Friday, January 1st"),
        ("Thu, 31 Dec 2026 11:30 AM", "Thu, 31 Dec 2026 11:59 AM", "Fri, 01 Jan 2027 1:00 PM"),
        ("9f86d081884c", "a591a6d40bf4", "123e4567-e89b-12d3-a456-426614174000"),
        ("9f86d08", "a591a6d", "c0ffee1"),
        ("up 59m58s", "up 1h0m3s", "up 1d 2h30m"),
        ("59 seconds ago", "1 minute ago", "2 hours, 5 minutes ago"),
        ("998", "1.2k", "3M"),
        ("1\u202f998", "1\u202f999", "2\u202f000"),
        ("SEPT 30 11:58PM", "SEPT 30 11:59PM", "OCT 1 12:00AM"),
        ("29 june", "30 june", "1 july"),
        ("已处理998次", "已处理999次", "已处理1000次"),
        (
            "于2026年12月31日星期四23时58分",
            "于2026年12月31日星期四23时59分",
            "于2027年1月1日星期五0时0分",
        ),
    ],
)
def test_a_figure_that_keeps_changing_alerts_once(figures):
    assert alerts([f"As of {figure}." for figure in figures]) == [True, False]


def test_a_slow_counter_takes_two_changes_to_tell_and_a_rare_change_is_always_news():
    texts = [f"Costs ${n}" for n in range(5)]
    assert alerts(texts, gap=7 * DAY) == [True, True, False, False]
    assert alerts(texts, gap=90 * DAY) == [True] * 4


@pytest.mark.parametrize("last", ["3 at host2.example", "3 at host1.example!", "3 4 5 or 6", None])
def test_a_counter_hides_no_other_change(last):
    assert alerts(["1 at host1.example", "2 at host1.example", last]) == [True, True]


@pytest.mark.parametrize("gap", [" at ", "\n", ". "])
def test_a_price_beside_a_clock_is_still_news(gap):
    texts = [f"${price}{gap}10:0{minute}" for minute, price in enumerate([5, 5, 5, 50])]
    assert alerts(texts) == [True, False, True]


def test_a_text_that_was_cut_may_hide_a_change_of_words_so_it_alerts_once_a_day():
    told = alerts([*"123456", "Words"], gap=DAY / 3, abridged=True)
    assert told == [True, False, False, True, False, True]


def test_a_limit_in_a_schema_is_never_noise_and_a_nested_description_may_be():
    for key, values, quiet in ("maximum", (1, 2, 3), False), ("description", "123", True):
        known = {}
        for pair in values[:2], values[1:]:
            before, after = ({"anyOf": [{key: value}]} for value in pair)
            diff = [{"tool": "t", "field": "inputSchema", "before": before, "after": after}]
            details = {"diff": diff, "added": [], "removed": [], "abridged": False}
            noise, known = is_noise("tools_changed", details, 0, known)
        assert noise == quiet
