"""How many testable cards an inconclusive run would have needed."""

import math
from fractions import Fraction

from cardprobe.rule.estimate import BAR, MIN_TESTABLE, Z


def cards_needed(doors: int, testable: int) -> int | None:
    """The fewest at which this same share clears the bar. None if the share is the bar."""
    bar = Fraction(str(BAR))
    gap = Fraction(doors, testable) - bar
    if not gap:
        return None
    # The Wilson interval leaves out the bar exactly when gap² > z² · bar · (1 - bar) / n.
    return max(MIN_TESTABLE, math.floor(Fraction(Z) ** 2 * bar * (1 - bar) / gap**2) + 1)
