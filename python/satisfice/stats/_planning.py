"""How many cases, or audits, it would take to settle a comparison."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from satisfice.stats._bootstrap import Resamples

#: A mean this small a share of the bounds is rounding, not a difference.
NO_DIFFERENCE = 1e-12
#: An audit is sized to tell a difference of at least this share of the open range from zero.
_FINEST = 0.05


def cases_needed(drawn: Resamples, confidence: float = 0.95, column: int = 0) -> int | None:
    """About how many cases in all would put zero outside the safe interval, at the rates seen.

    With clusters, the new cases are taken to come in new clusters like the old. `None` where the
    mean difference is zero.
    """
    mean, (low, high) = drawn.means[column], drawn.bounds[column]
    if abs(mean) <= NO_DIFFERENCE * max(-low, high):
        return None
    # In multiples of one unit's mean gain: the worst unseen unit, and one unit's variance.
    gain = abs(mean) * drawn.size / drawn.units
    setback = max(high if mean < 0 else -low, 0.0) * drawn.largest / gain
    variance = float(np.var(drawn.distribution[:, column] * drawn.sizes / gain)) / drawn.units
    tail = (1 - confidence) / 2

    def is_enough(units: int) -> bool:
        spread = math.sqrt(units * variance)
        return 0.5**units <= tail and _chance_of_reversal(units, spread, setback) <= tail

    ends = drawn.safe(column, confidence)
    too_few = drawn.units if ends[0] <= 0 <= ends[1] else 0
    return -(-_fewest(is_enough, too_few) * drawn.cases // drawn.units)


def audits_needed(low: float, high: float, confidence: float) -> int:
    """About how many open cases to audit, where they leave a mean between `low` and `high`.

    It takes the open cases to vary as much as they could, and is enough to tell from zero a
    difference of half the range's midpoint.
    """
    margin = max(abs(low + high) / 4 / (high - low), _FINEST)

    def is_enough(cases: int) -> bool:
        reversal = _chance_of_reversal(cases * margin, math.sqrt(cases) / 2, 0.5 + margin)
        return reversal <= (1 - confidence) / 2

    return _fewest(is_enough, 0)


def _fewest(is_enough: Callable[[int], bool], too_few: int) -> int:
    enough = too_few + 1
    while not is_enough(enough):
        too_few, enough = enough, 2 * enough
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return enough


def _chance_of_reversal(gain: float, spread: float, setback: float) -> float:
    """The chance that normal noise and an exponential setback together outweigh `gain`."""
    if spread <= 1e-9 * gain:
        return math.exp(-gain / setback) if setback else 0.0
    z = gain / spread
    by_noise = math.erfc(z / math.sqrt(2)) / 2
    if not setback:
        return by_noise
    ratio = spread / setback
    if ratio - z > 25:
        # The product below would be infinity times zero; this is its limit.
        return by_noise + math.exp(-z * z / 2) / ((ratio - z) * math.sqrt(2 * math.pi))
    return by_noise + math.exp(ratio * (ratio / 2 - z)) * math.erfc((ratio - z) / math.sqrt(2)) / 2
