"""The Rust core. `satisfice.stats` checks shapes and ranges first; arrays must be contiguous."""

from collections.abc import Sequence
from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Integers: TypeAlias = NDArray[np.int64]
_Codes: TypeAlias = NDArray[np.uint32]
#: Resamples, seed and threads.
_Plan: TypeAlias = tuple[int, int, int | None]

@final
class Panel:
    """The kinds of decision on the shared cases, arm by arm."""

    def mean(self, arm: int, flat: _Floats, per_stake: _Floats | None) -> float:
        """An arm's mean price over the cases, from the totals of its kinds."""

#: `(values, stride)`, or `(panel, arm, flat, per_stake)` to price decisions as they are read.
Column: TypeAlias = tuple[_Floats, int] | tuple[Panel, int, _Floats, _Floats | None]

def check_costs(
    rows: int, fetched: NDArray[np.uint8], prices: list[float], groups: list[int], fees: list[float]
) -> _Floats: ...
def penalties(
    chosen: _Integers, truth: _Integers, loss: _Floats, stake: _Floats | None
) -> _Floats: ...
def total_costs(parts: Sequence[_Floats]) -> _Floats: ...
def read_column(column: Column) -> _Floats: ...
def bootstrap(
    a: Sequence[Column], b: Sequence[Column], clusters: _Codes | None, plan: _Plan
) -> tuple[list[float], list[tuple[float, float]], _Floats, _Floats, int, int]:
    """Means, extremes, resampled means, resample sizes, units, and the largest unit's size.

    `b` holds no column, one, or as many as `a`.
    """

def percentile_interval(means: _Floats, confidence: float) -> list[float]: ...
def safe_interval(
    column: tuple[float, _Floats, _Floats, int, int, int],
    bounds: tuple[float, float],
    confidence: float,
) -> list[float]:
    """`column` is its mean, resampled means, resample sizes, cases, units and largest unit."""

def unseen_shares(sizes: _Floats, largest: int) -> _Floats:
    """The share of each resample that the safe interval gives to a unit not yet seen."""

def sweep(
    fixed: Sequence[Column],
    scaled: Sequence[Column],
    multipliers: list[float],
    clusters: _Codes | None,
    plan: _Plan,
) -> tuple[_Floats, list[tuple[float, int, int]], _Floats]:
    """Mean costs, break-even points and win shares."""

def tally(
    codes: Sequence[_Codes], arms: int, cases: int, stake: _Floats | None, threads: int | None
) -> tuple[NDArray[np.bool_], _Integers, _Integers, _Floats, _Floats, Panel]:
    """Shared, covered, count, weight and staked, from the codes `(case, kind, kind_arm)`."""
