from cardprobe.analysis.needed import cards_needed
from cardprobe.rule.estimate import against_bar, wilson


def test_worked_examples():
    # 1.959964² · 0.8 · 0.2 is 0.6146, which is divided by the squared distance from the bar.
    assert cards_needed(27, 30) == cards_needed(21, 30) == 62
    assert cards_needed(34, 40) == 246


def test_no_number_is_enough_for_a_share_on_the_bar():
    assert cards_needed(28, 35) is None


def test_it_is_the_first_size_at_which_the_rule_decides():
    runs = [(d, n) for n in range(30, 80) for d in range(n + 1) if d * 5 != n * 4]
    inconclusive = [run for run in runs if against_bar(wilson(*run)) == "inconclusive"]
    assert len(inconclusive) > 400
    for doors, testable in inconclusive:
        share, needed = doors / testable, cards_needed(doors, testable)
        assert needed > testable
        assert against_bar(wilson(share * needed, needed)) != "inconclusive"
        assert against_bar(wilson(share * (needed - 1), needed - 1)) == "inconclusive"
