"""A figure with its interval beside it, as the run file holds them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.stats import _rates
from satisfice.stats._comparison import Differences, compare

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Figures = dict[str, Any]


def figure(key: str, value: float | None, ends: Sequence[float | None] | None = None) -> Figures:
    """An end of None is unbounded."""
    if value is None or ends is None:
        return {key: value, f"{key}_ci95": None}
    low, high = ends
    low, high = (
        None if low is None else min(float(low), value),
        None if high is None else max(float(high), value),
    )
    return {key: value, f"{key}_ci95": [low, high]}


def total(amounts: Floats) -> float:
    """Exact, so that the order of items does not show in the last digit."""
    return math.fsum(amounts.tolist())


@dataclass(frozen=True, slots=True)
class Clusters:
    """The clusters of some items, which every interval over them must allow for."""

    clusters: NDArray[np.intp] | None

    @classmethod
    def of(cls, names: Sequence[str | None]) -> Clusters:
        """An item in no cluster stands alone."""
        if not any(names):
            return cls(None)
        seen: dict[object, int] = {}
        return cls(
            np.array([seen.setdefault(name or i, len(seen)) for i, name in enumerate(names)])
        )

    def among(self, rows: NDArray[Any]) -> Clusters:
        return self if self.clusters is None else Clusters(self.clusters[rows])

    def rate(self, key: str, hits: Flags, among: Flags | None = None) -> Figures:
        if among is not None:
            return self.among(among).rate(key, hits[among])
        value, *ends = _rates.proportion(hits, self.clusters)
        return figure(key, value, ends)

    def mean(self, key: str, amounts: Floats) -> Figures:
        """Null if any amount is unknown."""
        if not len(amounts) or np.isnan(amounts).any():
            return figure(key, None)
        _, *ends = _rates.mean(amounts, self.clusters)
        return figure(key, total(amounts) / len(amounts), ends)

    def per_hit(self, key: str, amounts: Floats, hits: Flags) -> Figures:
        if not hits.any() or np.isnan(amounts).any():
            return figure(key, None)
        _, *ends = _rates.ratio(amounts, hits, self.clusters)
        return figure(key, total(amounts) / int(hits.sum()), ends)

    def difference(self, key: str, a: NDArray[Any], b: NDArray[Any], most: float = 1) -> Figures:
        """The mean of `a - b` over pairs, one of which could differ by `most`."""
        first, second = a.astype(float), b.astype(float)
        if not len(first) or np.isnan(first - second).any():
            return figure(key, None)
        found = compare(Differences.known(first - second, most, self.clusters))
        return figure(key, total(first - second) / len(first), found.safe_ci95)
