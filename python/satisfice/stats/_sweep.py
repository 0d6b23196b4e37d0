"""Which arm is cheapest as the penalties for mistakes are scaled."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from satisfice import _native
from satisfice.inputs.errors import InputError
from satisfice.stats._arrays import (
    ArrayColumns,
    Floats,
    Labels,
    as_amounts,
    as_columns,
    as_design,
    as_plan,
    naming_bad_values,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MOST_MULTIPLIERS = 100_000


class BreakEven(NamedTuple):
    """A multiplier at which the cheapest column changes, and the winner on each side of it.

    Attributes:
        multiplier: The factor on the penalties at which the two cost the same.
        below: The index of the column that is cheapest just under it.
        above: That of the one that is cheapest just over it.

    Example:
        >>> point = penalty_sweep(fixed=[[1, 3]], scaled=[[4, 0]]).break_even[0]
        >>> point.multiplier, point.below, point.above
        (0.5, 0, 1)
    """

    multiplier: float
    below: int
    above: int


@dataclass(frozen=True, slots=True, eq=False)
class SweepResult:
    """What `penalty_sweep` found, for `k` arms over a grid of multipliers.

    Attributes:
        multipliers: `(grid,)`, in the order given.
        mean_costs: `(grid, k)`: each arm's mean total cost.
        break_even: Every change of winner at a positive multiplier, inside the grid or not, in
            rising order.
        win_shares: `(grid, k)`: the share of resamples in which each arm is cheapest. Ties split
            evenly.

    Example:
        >>> result = penalty_sweep(fixed=[[1, 3]], scaled=[[4, 0]], multipliers=[0.25, 1])
        >>> result.mean_costs.tolist(), result.win_shares.tolist()
        ([[2.0, 3.0], [5.0, 3.0]], [[1.0, 0.0], [0.0, 1.0]])
    """

    multipliers: Floats
    mean_costs: Floats
    break_even: tuple[BreakEven, ...]
    win_shares: Floats


def penalty_sweep(
    fixed: ArrayLike | ArrayColumns,
    scaled: ArrayLike | ArrayColumns,
    multipliers: ArrayLike = (0.25, 0.5, 1, 2, 4),
    resamples: int = 2000,
    seed: int = 0,
    clusters: Labels | None = None,
    threads: int | None = None,
    weights: ArrayLike | None = None,
) -> SweepResult:
    """Which of `k` arms is cheapest, where a case costs `fixed + multiplier * scaled`.

    Args:
        fixed: `(n, k)`: each case's cost under each arm that is not scaled, such as its checks.
        scaled: `(n, k)`: the cost that is, such as its penalty.
        multipliers: The grid of factors to try.
        resamples: How many are drawn. All arms and multipliers share them.
        seed: Decides the draws.
        clusters: A label for each row. Rows with the same label are resampled together.
        threads: The most to use; by default one for each core.
        weights: How many real cases each row stands for.

    Example:
        >>> penalty_sweep([[1, 3], [1, 3]], [[8, 0], [0, 0]]).break_even
        (BreakEven(multiplier=0.5, below=0, above=1),)
    """
    first, second = as_columns("fixed", fixed), as_columns("scaled", scaled)
    return sweep(first, second, multipliers, resamples, seed, clusters, threads, weights)


def sweep(
    first: ArrayColumns,
    second: ArrayColumns,
    multipliers: ArrayLike,
    resamples: int,
    seed: int,
    clusters: Labels | None,
    threads: int | None = None,
    weights: ArrayLike | None = None,
    may_bin: bool = False,
) -> SweepResult:
    """`penalty_sweep`, where very many rows may be resampled by bins."""
    if first.shape != second.shape:
        raise InputError(
            f"fixed has shape {first.shape} and scaled has shape {second.shape}. "
            "Give both a row for each case and a column for each arm."
        )
    grid = as_amounts("multipliers", multipliers, 1).copy()
    if not 1 <= len(grid) <= MOST_MULTIPLIERS:
        raise InputError(f"multipliers holds {len(grid):,}. Give from 1 to {MOST_MULTIPLIERS:,}.")
    arms = len(first.parts)
    plan = as_plan(resamples, seed, threads, 2 * arms, may_bin)
    design = as_design(first.shape[0], clusters, weights)
    with naming_bad_values(fixed=first, scaled=second):
        costs, points, shares = _native.sweep(
            first.parts, second.parts, grid.tolist(), design, plan
        )
    break_even = tuple(BreakEven(*point) for point in points)
    return SweepResult(grid, costs.reshape(-1, arms), break_even, shares.reshape(-1, arms))
