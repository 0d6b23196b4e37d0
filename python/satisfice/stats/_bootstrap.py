"""The paired bootstrap and its two intervals."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from satisfice import _native
from satisfice.inputs.errors import InputError
from satisfice.stats._arrays import (
    ArrayColumns,
    Floats,
    Labels,
    as_columns,
    as_design,
    as_floats,
    as_plan,
    naming_bad_values,
    require,
    require_confidence,
    require_finite,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, slots=True, eq=False)
class Resamples:
    """One set of resamples of `k` columns, from which intervals at any level can be read."""

    means: list[float]
    #: Each column's limits on one row: those given, widened to hold what was observed.
    bounds: list[tuple[float, float]]
    #: `(resamples, k)` means, and `(resamples,)` weights, which are else numbers of cases.
    distribution: Floats
    sizes: Floats
    cases: int
    #: The weight of all cases, how many clusters (or else cases) were resampled, and the heaviest.
    size: float
    units: int
    largest: float

    def percentile(self, column: int, confidence: float) -> tuple[float, float]:
        low, high = _native.percentile_interval(self.distribution[:, column].copy(), confidence)
        return low, high

    def safe(self, column: int, confidence: float) -> tuple[float, float]:
        means = self.distribution[:, column].copy()
        drawn = self.means[column], means, self.sizes, self.size, self.units, self.largest
        low, high = _native.safe_interval(drawn, self.bounds[column], confidence)
        return low, high


@dataclass(frozen=True, slots=True, eq=False)
class BootstrapResult:
    """What `paired_bootstrap` found. With `k` columns, each field gains an axis of length `k`.

    Attributes:
        mean_diff: The mean of `a - b`: a float, or `(k,)`.
        ci: The percentile interval: `(low, high)`, or `(k, 2)`.
        safe_ci: The interval that allows for a case not yet seen; None without `bounds`.
        distribution: Each resample's mean: `(resamples,)`, or `(resamples, k)`.

    Example:
        >>> result = paired_bootstrap([[1, 5], [3, 7]], [1, 1], resamples=100)
        >>> result.mean_diff, result.ci.shape, result.distribution.shape
        (array([1., 5.]), (2, 2), (100, 2))
    """

    mean_diff: Any
    ci: Any
    safe_ci: Any
    distribution: Floats = field(repr=False)
    _resamples: Resamples = field(repr=False)


def paired_bootstrap(
    a: ArrayLike | ArrayColumns,
    b: ArrayLike | ArrayColumns,
    resamples: int = 2000,
    seed: int = 0,
    confidence: float = 0.95,
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
    clusters: Labels | None = None,
    threads: int | None = None,
    weights: ArrayLike | None = None,
) -> BootstrapResult:
    """The mean of `a - b` over paired rows, with bootstrap intervals.

    The result is the same, bit for bit, for any order of rows and any number of threads.

    Args:
        a: A value for each case, `(n,)`, or `k` columns of them, `(n, k)`. All share each draw.
        b: What is taken from it: `(n,)`, or shaped like `a`.
        resamples: How many are drawn.
        seed: Decides the draws.
        confidence: The level of both intervals.
        bounds: `(lo, hi)`, the least and most that one row's difference could be, with a number
            or a `(k,)` array at each end. It turns on `safe_ci`, the interval to act on when large
            differences are rare (after Learned-Miller and Thomas, arXiv:1905.06208).
        clusters: A label for each row. Rows with the same label are resampled together.
        threads: The most to use; by default one for each core.
        weights: How many real cases each row stands for. Means are weighted, and the case not
            yet seen is as heavy as the heaviest.

    Example:
        >>> result = paired_bootstrap([0.01] * 40, [0.10] * 40, bounds=(-20, 20))
        >>> [round(end, 2) for end in (*result.ci, *result.safe_ci)]
        [-0.09, -0.09, -1.77, 1.61]
    """
    require_confidence(confidence)
    first, second = as_columns("a", a), as_columns("b", b)
    if second.shape not in (first.shape, first.shape[:1]):
        raise InputError(
            f"a has shape {first.shape} and b has shape {second.shape}. "
            "Give b the same length as a, and either one column or as many as a."
        )
    drawn = resample(first, second, resamples, seed, bounds, clusters, threads, weights)
    columns = range(len(drawn.means))
    ci = [drawn.percentile(column, confidence) for column in columns]
    safe = None if bounds is None else [drawn.safe(column, confidence) for column in columns]
    if len(first.shape) == 1:
        return BootstrapResult(
            drawn.means[0], ci[0], safe and safe[0], drawn.distribution[:, 0], drawn
        )
    return BootstrapResult(
        np.array(drawn.means), np.array(ci), safe and np.array(safe), drawn.distribution, drawn
    )


def resample(
    a: ArrayColumns,
    b: ArrayColumns | None,
    resamples: int,
    seed: int,
    bounds: tuple[ArrayLike, ArrayLike] | None,
    clusters: Labels | None,
    threads: int | None = None,
    weights: ArrayLike | None = None,
    counts: NDArray[np.uint32] | None = None,
    may_bin: bool = False,
) -> Resamples:
    """Resamples the columns of `a`, less those of `b`. A row occurs as often as `counts` says.

    With `may_bin`, very many rows are resampled by bins, as `binned.rs` explains.
    """
    cases, width = a.shape[0], len(a.parts)
    plan = as_plan(resamples, seed, threads, width, may_bin)
    limits = None if bounds is None else _limits(bounds, width)
    design = as_design(cases, clusters, weights, counts)
    with naming_bad_values(**({"values": a} if b is None else {"a": a, "b": b})):
        means, spans, distribution, sizes, units = _native.bootstrap(
            a.parts, [] if b is None else b.parts, design, plan
        )
    if limits is not None:
        spans = [
            (min(seen[0], given[0]), max(seen[1], given[1]))
            for seen, given in zip(spans, limits, strict=True)
        ]
    cases = cases if counts is None else int(counts.sum())
    return Resamples(means, spans, distribution.reshape(-1, width), sizes, cases, *units)


def _limits(bounds: tuple[ArrayLike, ArrayLike], width: int) -> list[tuple[float, float]]:
    try:
        low, high = (np.broadcast_to(as_floats("bounds", end, 0, 1), width) for end in bounds)
    except (TypeError, ValueError):
        raise InputError(
            f"bounds must be a pair (lo, hi), each a number or an array of length {width}."
        ) from None
    require_finite("bounds: lo", low)
    require_finite("bounds: hi", high)
    require("bounds: lo", low, low <= high, "no greater than hi")
    return list(zip(low.tolist(), high.tolist(), strict=True))
