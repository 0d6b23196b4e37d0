"""Whether a comparison is settled, and if not, what would settle it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from satisfice.stats._bootstrap import BootstrapResult, safe_interval
from satisfice.stats._planning import cases_needed


class Verdict(NamedTuple):
    #: Of `a` against `b`, where less is better.
    word: Literal["better", "worse", "unclear"]
    #: Only where it is unclear, and there is a difference to find.
    cases_needed: int | None


def verdict_level(comparisons: int, confidence: float = 0.95) -> float:
    """The level at which so many intervals hold all at once (Bonferroni's correction)."""
    return 1 - (1 - confidence) / max(comparisons, 1)


def verdict(result: BootstrapResult, comparisons: int = 1, confidence: float = 0.95) -> Verdict:
    """Judges one column's difference in cost or error, as one of several `comparisons`."""
    level = verdict_level(comparisons, confidence)
    low, high = safe_interval(result, level)
    if high < 0:
        return Verdict("better", None)
    if low > 0:
        return Verdict("worse", None)
    return Verdict("unclear", cases_needed(result, level))
