"""A confidence sequence: an interval that holds however often it is looked at."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satisfice import _native
from satisfice.stats._arrays import Floats, Labels, cluster_codes

_STEP = 1.05


class End(NamedTuple):
    value: float
    times_needed: float
    """How many samples like this one would put the end below zero. It may be infinite."""


def upper_ends(
    values: Floats,
    levels: Sequence[float],
    most: float,
    heaviest: float = 0.0,
    *,
    clusters: Labels | None = None,
    weights: Floats | None = None,
    counts: NDArray[np.uint32] | None = None,
) -> list[End]:
    """The upper end for the mean, at each two-sided level. Negate the values for the lower.

    Seen or not, no value is above `most`, and no case or cluster weighs more than `heaviest`.
    """
    design = (
        None if clusters is None else cluster_codes(clusters, len(values)),
        None if weights is None else np.require(weights, np.float64, ["C", "A"]),
        None if counts is None else np.require(counts, np.uint32, ["C", "A"]),
    )
    rows, tails = np.require(values, np.float64, ["C", "A"]), [(1 - level) / 2 for level in levels]
    return [End(*end) for end in _native.betting_ends(rows, design, (most, heaviest), tails)]


def steady_bound(known: float, needed: float) -> float:
    """The bound `known` beforehand, raised to `needed` in fixed steps.

    The proof is for one fixed bound, so it must not move with each dearer bill that is seen.
    """
    start = known or 1.0
    if needed <= known * (1 + 1e-12):
        return known
    return start * _STEP ** math.ceil(math.log(needed / start, _STEP))
