"""Amounts that differ from decision to decision, as a mean for each kind and what is left over."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice import _native
from satisfice.stats._arrays import Floats
from satisfice.stats._tally import LEFT_OUT, SeparateTallies, Tally


@dataclass(frozen=True, slots=True, eq=False)
class Amounts:
    means: Floats
    """For each kind, on the cases that are scored."""
    residuals: list[Floats]
    """For each arm, how far each of its scored cases is above the mean of its kind."""
    largest: float


def split_amounts(
    amounts: Floats,
    case: NDArray[np.uint32],
    kind: NDArray[np.uint32],
    kind_arm: NDArray[np.uint32],
    tally: Tally | SeparateTallies,
) -> Amounts:
    """`amounts` has one for each decision, and `tally` is of the same codes."""
    if isinstance(tally, SeparateTallies):
        parts = [
            split_amounts(amounts, case, kind, np.where(kind_arm == arm, 0, LEFT_OUT), own)
            for arm, own in enumerate(tally.arms)
        ]
        means = np.sum([part.means for part in parts], 0)
        return Amounts(means, [p.residuals[0] for p in parts], max(p.largest for p in parts))
    codes, arms = (
        [np.require(c, np.uint32, ["C", "A"]) for c in (case, kind, kind_arm)],
        len(tally.covered),
    )
    means, residuals, largest = _native.split_amounts(
        codes, arms, amounts, tally.shared, tally.weight
    )
    return Amounts(means, list(residuals.reshape(arms, tally.n_shared)), largest)


def equal_rows(
    rows: int, columns: Sequence[NDArray[Any]]
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """A number for each row, which equal rows share, and the first row of each number."""
    codes = [np.require(c, np.uint32, ["C", "A"]) for c in columns if c.dtype != np.float64]
    amounts = [np.require(c, np.float64, ["C", "A"]) for c in columns if c.dtype == np.float64]
    return _native.equal_rows(rows, codes, amounts)
