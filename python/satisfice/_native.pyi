"""The Rust core. `satisfice.stats` checks shapes and ranges first; arrays must be contiguous."""

from collections.abc import Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Integers: TypeAlias = NDArray[np.int64]
_Codes: TypeAlias = NDArray[np.uint32]
#: Resamples, seed and threads.
_Plan: TypeAlias = tuple[int, int, int | None, bool]

#: Each row's cluster, weight and number of occurrences.
Design: TypeAlias = tuple[_Codes | None, _Floats | None, _Codes | None]

@final
class Panel:
    """The kinds of decision on the shared cases, arm by arm."""

    def mean(self, arm: int, flat: _Floats, per_stake: _Floats | None) -> float:
        """An arm's mean price over the cases, from the totals of its kinds."""

#: `(values, stride)`, or `(panel, arm, flat, per_stake)` to price decisions as they are read.
Column: TypeAlias = (
    tuple[_Floats, int]
    | tuple[Panel, int, _Floats, _Floats | None]
    | tuple[Panel, int, _Floats, _Floats | None, _Floats]
)

def check_costs(
    rows: int, fetched: NDArray[np.uint8], prices: list[float], groups: list[int], fees: list[float]
) -> _Floats: ...
def penalties(
    chosen: _Integers, truth: _Integers, loss: _Floats, stake: _Floats | None
) -> _Floats: ...
def total_costs(parts: Sequence[_Floats]) -> _Floats: ...
def read_column(column: Column, less: Column | None = None) -> _Floats: ...
def distinct(column: Column, less: Column) -> tuple[_Floats, _Codes]:
    """The distinct differences of two columns, and how often each occurs."""

def bootstrap(
    a: Sequence[Column], b: Sequence[Column], given: Design, plan: _Plan
) -> tuple[list[float], list[tuple[float, float]], _Floats, _Floats, tuple[float, int, float]]:
    """Means, extremes, resampled means, their weights, and (all weight, units, the heaviest).

    `b` holds no column, one, or as many as `a`.
    """

def percentile_interval(means: _Floats, confidence: float) -> list[float]: ...
def safe_interval(
    column: tuple[float, _Floats, _Floats, float, int, float],
    bounds: tuple[float, float],
    confidence: float,
) -> list[float]:
    """`column` is its mean, resampled means, their weights, all weight, units, heaviest unit."""

def betting_ends(
    values: _Floats, given: Design, limits: tuple[float, float], tails: list[float]
) -> list[tuple[float, float]]:
    """For each tail, a confidence sequence's upper end, and how many such samples rule out zero.

    `limits` are the most that a value can be, and the most that a case or cluster can weigh.
    """

def unseen_shares(sizes: _Floats, largest: float) -> _Floats:
    """The share of each resample that the safe interval gives to a unit not yet seen."""

def sweep(
    fixed: Sequence[Column],
    scaled: Sequence[Column],
    multipliers: list[float],
    given: Design,
    plan: _Plan,
) -> tuple[_Floats, list[tuple[float, int, int]], _Floats]:
    """Mean costs, break-even points and win shares."""

def tally(
    codes: Sequence[_Codes], arms: int, cases: int, stake: _Floats | None, threads: int | None
) -> tuple[NDArray[np.bool_], _Integers, _Integers, _Floats, _Floats, Panel]:
    """Shared, covered, count, weight and staked, from the codes `(case, kind, kind_arm)`."""

def equal_rows(
    rows: int, codes: Sequence[_Codes], amounts: Sequence[_Floats]
) -> tuple[_Codes, _Codes]:
    """A number for each row, which equal rows share, and the first row of each number."""

def split_amounts(
    codes: Sequence[_Codes], arms: int, amounts: _Floats, shared: NDArray[np.bool_], weight: _Floats
) -> tuple[_Floats, _Floats, float]:
    """Each kind's mean, each arm's residuals on the shared cases, and the largest amount."""

#: Prices, groups (a set of sources and its fee), the sources allowed, and most checks and spend.
_Terms: TypeAlias = tuple[list[float], list[tuple[int, float]], int, int, float]

@final
class Model:
    """A set of sources is an integer with one bit for each."""

    def __new__(cls, numbers: _Floats) -> Model: ...
    def numbers(self) -> _Floats: ...
    def shape(self) -> tuple[int, int, int]:
        """Columns, sources and classes."""

    def field(self, index: int) -> tuple[str, list[int], list[float]]:
        """The sign between its two columns (empty if it is the first alone), and its cuts."""

    def chances(self, values: list[float], owned: int) -> list[float]: ...
    def all_chances(self, rows: _Floats, count: int, owned: int) -> _Floats: ...
    def next_checks(
        self,
        cases: tuple[_Floats, _Floats],
        held: tuple[int, int],
        given: Any,
        loss: list[float],
        foresight: float,
    ) -> list[int | None]:
        """`cases` is their values and stakes; `held` the sources bought, and those heard."""

    def savings(
        self, values: list[float], owned: int, prices: list[float], loss: list[float]
    ) -> list[float]: ...

@final
class Learner:
    def __new__(cls, given: Any, rows: list[int], seed: int) -> Learner:
        """`given` is a `satisfice.stats._learning.TrainingCases`."""

    def model(self) -> Model: ...
    def planner(self, loss: list[float]) -> Planner: ...

@final
class Recipe:
    """The plan that won, as a start for fitting it again on other terms."""

    @staticmethod
    def blank_cascade() -> Recipe: ...

@final
class Planner:
    """A plan is nested tuples: `("decide", label or None)`, `("check", source, next)`,
    `("settle", limits, next)` or `("ask", field, bins, yes, no)`."""

    def best_subset(self, given: _Terms) -> int: ...
    def plan(self, given: _Terms) -> tuple[tuple[Any, ...], Recipe]: ...
    def plan_again(self, given: _Terms, recipe: Recipe) -> tuple[Any, ...]: ...

@final
class Grown:
    """A tree, as a start for fitting it again on other terms."""

    @staticmethod
    def blank(grown: float, pruned: float) -> Grown:
        """No question yet, and the cautions to grow and to prune with."""

@final
class Trees:
    """Plans of plain questions with no model, which allow for checks that were not run."""

    def __new__(cls, given: Any, rows: list[int], loss: list[float], seed: int) -> Trees: ...
    def field(self, index: int) -> tuple[str, list[int], list[float]]: ...
    def plan(self, given: _Terms) -> tuple[tuple[Any, ...], Grown]: ...
    def plan_again(self, given: _Terms, grown: Grown) -> tuple[Any, ...]: ...
