"""Intervals for single figures that stay sensible at 0%, at 100% and on a few items.

Each function takes a value an item, and optionally a cluster label an item. It returns an
`Estimate`, whose fields are `None` where there is nothing to measure.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from satisfice import _native
from satisfice.stats._arrays import (
    Floats,
    Labels,
    as_amounts,
    as_columns,
    as_floats,
    cluster_codes,
    require,
    require_confidence,
    require_length,
)
from satisfice.stats._bootstrap import resample

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Estimate(NamedTuple):
    value: float | None
    low: float | None
    high: float | None


UNMEASURED = Estimate(None, None, None)


def proportion(
    hits: ArrayLike, clusters: Labels | None = None, confidence: float = 0.95
) -> Estimate:
    """The share of true values, with Wilson's interval on the effective number of items."""
    from statistics import NormalDist

    require_confidence(confidence)
    flags = as_floats("hits", hits, 1)
    require("hits", flags, (flags == 0) | (flags == 1), "true or false")
    if not len(flags):
        return UNMEASURED
    share = int(flags.sum()) / len(flags)
    items = len(flags) if clusters is None else _effective_items(flags, clusters)
    pull = NormalDist().inv_cdf((1 - confidence) / 2) ** 2 / items
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return Estimate(
        share, centre - reach if share > 0 else 0.0, centre + reach if share < 1 else 1.0
    )


def _effective_items(flags: Floats, clusters: Labels) -> float:
    """How many independent items would be as informative.

    Half a cluster of hits and half a cluster of misses join the data first. Without them, a
    sample with few misses would pass for one whose misses never come in clusters.
    """
    codes = cluster_codes(clusters, len(flags))
    sizes, hits = np.bincount(codes).astype(float), np.bincount(codes, flags)
    items = len(flags)
    # These sums are of whole numbers, and so exact in any order.
    size_squares = float(sizes @ sizes)
    typical = size_squares / items
    share = (float(hits.sum()) + typical / 2) / (items + typical)
    scatter = float(hits @ hits) - 2 * share * float(hits @ sizes) + share**2 * size_squares
    scatter += typical**2 * (share**2 + (1 - share) ** 2) / 2
    design_effect = scatter / ((items + typical) * share * (1 - share))
    return items / min(max(design_effect, 1.0), typical)


def mean(
    values: ArrayLike,
    clusters: Labels | None = None,
    confidence: float = 0.95,
    *,
    bounds: tuple[float, float] | None = None,
    resamples: int = 2000,
    seed: int = 0,
) -> Estimate:
    """The mean, with the safe interval. Without `bounds`, the observed extremes stand in."""
    require_confidence(confidence)
    array = as_floats("values", values, 1)
    if not len(array):
        return UNMEASURED
    drawn = resample(as_columns("values", array), None, resamples, seed, bounds, clusters)
    return Estimate(drawn.means[0], *drawn.safe(0, confidence))


def ratio(
    amounts: ArrayLike,
    counts: ArrayLike,
    clusters: Labels | None = None,
    confidence: float = 0.95,
    *,
    resamples: int = 2000,
    seed: int = 0,
) -> Estimate:
    """`sum(amounts) / sum(counts)`, such as the cost of a correct decision. Neither is negative.

    Each end allows for an unseen item: the cheapest that counts in full, or the dearest that
    counts for nothing. `high` is `None` where the sum of `counts` could well have been zero.
    """
    require_confidence(confidence)
    top, bottom = as_amounts("amounts", amounts, 1), as_amounts("counts", counts, 1)
    require_length("counts", len(bottom), "amounts", len(top))
    if not bottom.any():
        return UNMEASURED
    both = as_columns("amounts", np.stack([top, bottom]).T)
    drawn = resample(both, None, resamples, seed, None, clusters)
    unseen = _native.unseen_shares(drawn.sizes, drawn.largest)
    tops, bottoms = drawn.distribution.T * (1 - unseen)
    (cheapest, dearest), (_, fullest) = drawn.bounds
    lows = np.sort((tops + unseen * cheapest) / (bottoms + unseen * fullest))
    highs = np.full(len(tops), np.inf)
    np.divide(tops + unseen * dearest, bottoms, out=highs, where=bottoms > 0)
    highs.sort()
    value = drawn.means[0] / drawn.means[1]
    beyond = int((1 - confidence) / 2 * (len(tops) - 1))
    low, high = min(float(lows[beyond]), value), max(float(highs[-1 - beyond]), value)
    return Estimate(value, low, high if math.isfinite(high) else None)
