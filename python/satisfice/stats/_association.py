"""Tests of whether two things about cases go together more than chance would have them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.stats._arrays import Floats

_MOST_BINS = 10
_CASES_A_BIN = 10


def independence(table: NDArray[Any]) -> tuple[float, int]:
    """The G statistic of a table of counts, with Williams's correction, and its freedom."""
    table = table[table.sum(axis=1) > 0][:, table.sum(axis=0) > 0].astype(np.float64)
    if min(table.shape) < 2:
        return 0.0, 0
    rows, columns, cases = table.sum(axis=1), table.sum(axis=0), table.sum()
    seen, freedom = table > 0, (len(rows) - 1) * (len(columns) - 1)
    statistic = (
        2 * (table[seen] * np.log(table[seen] * cases / np.outer(rows, columns)[seen])).sum()
    )
    sparse = ((cases / rows).sum() - 1) * ((cases / columns).sum() - 1)
    # Capped, since one rare row would otherwise hide what all the others show.
    return float(statistic / min(1 + sparse / (6 * cases * freedom), 1.5)), freedom


def chance_of(statistic: float, freedom: int) -> float:
    """The upper tail of chi-square, by Wilson and Hilferty's cube root."""
    if freedom < 1 or statistic <= 0:
        return 1.0
    spread = 2 / (9 * freedom)
    z = ((statistic / freedom) ** (1 / 3) - 1 + spread) / math.sqrt(spread)
    return math.erfc(z / math.sqrt(2)) / 2


def crossed(
    first: NDArray[Any], second: NDArray[Any], counts: NDArray[Any] | None = None
) -> Floats:
    """The table of counts of two columns of small whole numbers."""
    height, width = int(first.max(initial=0)) + 1, int(second.max(initial=0)) + 1
    cells = np.bincount(first.astype(np.intp) * width + second, counts, height * width)
    return cells.reshape(height, width).astype(np.float64)


def chance_unrelated(
    flags: NDArray[np.bool_], values: Floats, ordered: bool, strata: NDArray[np.intp] | None = None
) -> float:
    """How often flags set at random within `strata` would follow the values this closely.

    Values are a measure if `ordered`, else categories. NaN is left out.
    """
    strata = np.zeros(len(flags), np.intp) if strata is None else strata
    statistic, freedom = 0.0, 0
    for stratum in np.unique(strata):
        rows = (strata == stratum) & ~np.isnan(values)
        rarer = min(int(flags[rows].sum()), int((~flags[rows]).sum()))
        if rarer:
            bins = min(max(rarer // _CASES_A_BIN, 2), _MOST_BINS)
            found = independence(crossed(flags[rows], _binned(values[rows], ordered, bins)))
            statistic, freedom = statistic + found[0], freedom + found[1]
    return chance_of(statistic, freedom)


def _binned(values: Floats, ordered: bool, bins: int) -> NDArray[np.intp]:
    """Quantiles of a measure; or the commonest categories, and one for the rest."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if ordered and len(counts) > bins:
        middles = (np.cumsum(counts) - counts / 2) / len(values)
        return (middles * bins).astype(np.intp)[codes]
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.minimum(ranks, 3 * bins)[codes]
