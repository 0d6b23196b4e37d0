"""The saving by period, where cases have a time, and whether the world moved meanwhile."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.tables.dates import time_text
from satisfice.render.formats import listing
from satisfice.scoring.comparisons import Contrast
from satisfice.scoring.pairs import Pair
from satisfice.scoring.pricing import Floats
from satisfice.scoring.scores import Scores
from satisfice.stats._association import chance_of
from satisfice.stats._comparison import BETTER, Comparison, Differences, compare
from satisfice.stats._tally import SeparateTallies

MOST_PERIODS = 6
_CASES_A_PERIOD = 50
_SURPRISING = 0.005
_MOST_LABELS = 20


@dataclass(frozen=True, slots=True)
class Periods:
    rows: list[dict[str, Any]]
    """For each strategy and period, its saving against the reference."""
    faded: list[int]
    """The arms whose saving shrank, and is not settled in the last period by itself."""
    warnings: list[str]


def by_period(
    contrasts: Mapping[int, Contrast], costs: Mapping[int, Comparison], scores: Scores,
    names: Sequence[str], base: int,
) -> Periods:  # fmt: skip
    """Periods hold about equal numbers of cases."""
    times = scores.block.cases.time
    if times is None or not scores.measured:
        return Periods([], [], [])
    rows, faded, moved = [], [], []
    for arm, contrast in contrasts.items():
        if costs[arm].ends is None:
            continue
        own = times[contrast.cases]
        if (period := _periods(own)) is None:
            continue
        given = contrast.differences(by_case=True)
        means, variances = _means(given, given.ends[1], period)
        for at, (low, high) in enumerate(
            zip(_means(given, given.ends[0], period)[0], means, strict=True)
        ):
            span = own[period == at]
            rows.append(
                {"strategy": names[arm], "from": time_text(span.min()), "to": time_text(span.max()),
                 "n_cases": len(span), "saving": -high + 0.0 if low == high else None,
                 "saving_range": [-high + 0.0, -low + 0.0]}
            )  # fmt: skip
        if _chance_of_spread(means, variances) < _SURPRISING / len(contrasts):
            moved.append(names[arm])
            last = period == period.max()
            if costs[arm].verdict == BETTER and means[-1] > (costs[arm].ends or (0, 0))[1]:
                terms = scores.terms
                lately = compare(given.among(last), 1, terms.resamples, terms.seed)
                faded += [arm] if lately.verdict != BETTER else []
    found = _drift(scores, times, names, base) + (
        [f"the saving of {listing(moved)}"] if moved else []
    )
    where = " See the saving by period" if rows else " Look at recent cases by themselves"
    warnings = (
        [f"These move over time: {listing(found)}.{where}: the latest says most."] if found else []
    )
    if faded:
        warnings.append(
            f"The saving of {listing([names[arm] for arm in faded])} has shrunk over time, and the "
            "latest period does not settle it, so it is not called better."
        )
    return Periods(rows, faded, warnings)


def _drift(scores: Scores, times: Floats, names: Sequence[str], base: int) -> list[str]:
    """Which of the reference's cost and the labels' shares move."""
    alone, tally = Pair(scores, base, None), scores.tally
    own = tally.arms[base].shared if isinstance(tally, SeparateTallies) else tally.shared
    if (period := _periods(times[own])) is None or scores.unbounded[base]:
        return []
    given = alone.differences(scores.bounds, scores.worst_case)
    labels = np.flatnonzero(np.bincount(scores.costs.truth[scores.used] + 1))[:_MOST_LABELS] - 1
    kept: slice | NDArray[np.bool_] = slice(None)
    if scores.unanswered[base] and _lag(
        given, known := alone.of_case(scores.costs.truth >= 0), period
    ):
        kept = known > 0
        if (period := _periods(times[own][kept])) is None:
            return []
        given = given.among(kept)
    shares = (alone.of_case(scores.costs.truth == label)[kept] for label in labels)
    chances = {
        "the labels' shares": len(labels)
        * min(_chance_of_spread(*_means(given, s, period)) for s in shares),
        f"the cost of {names[base]}": _chance_of_spread(*_means(given, given.ends[1], period)),
    }
    return [what for what, chance in chances.items() if chance < _SURPRISING]


def _lag(given: Differences, known: Floats, period: NDArray[np.intp]) -> bool:
    """Whether the latest cases still wait for answers, which is no change in the world."""
    shares = _means(given, known, period)[0]
    return bool(shares[-1] < shares.max() / 2)


def _periods(times: Floats) -> NDArray[np.intp] | None:
    """Each case's period, counted from 0. None where there would be only one."""
    wanted = min(MOST_PERIODS, len(times) // _CASES_A_PERIOD)
    if wanted < 2 or np.isnan(times).any():
        return None
    cuts = np.quantile(times, np.arange(1, wanted) / wanted, method="higher")
    cuts = np.unique(cuts[cuts > times.min()])
    return np.searchsorted(cuts, times, "right") if len(cuts) else None


def _means(given: Differences, values: Floats, period: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """Each period's mean, and its variance with clusters kept whole."""
    mass = given.mass
    sizes = np.maximum(np.bincount(period, mass), 1e-300)
    means = np.bincount(period, mass * values) / sizes
    errors, place = mass * (values - means[period]), period
    if given.clusters is not None:
        keys = np.asarray(given.clusters, np.int64) * MOST_PERIODS + period
        keys, unit = np.unique(keys, return_inverse=True)
        errors, place = np.bincount(unit, errors).astype(np.float64), keys % MOST_PERIODS
    # A period that happens to hold no costly case would otherwise pass for certain.
    squares = np.bincount(place, errors**2)
    return means, np.maximum(squares, squares.sum() * sizes / sizes.sum() / 2) / sizes**2


def _chance_of_spread(means: Floats, variances: Floats) -> float:
    """How often periods that are alike would differ this much: anyhow, or by a step in time."""
    precision = 1 / np.maximum(variances, 1e-20 * (1 + np.abs(means).max()) ** 2)
    apart = precision * (means - np.average(means, weights=precision))
    before, after = np.cumsum(precision)[:-1], np.cumsum(precision[::-1])[-2::-1]
    step = float((np.cumsum(apart)[:-1] ** 2 * (1 / before + 1 / after)).max())
    anyhow = chance_of(float((apart**2 / precision).sum()), len(means) - 1)
    return 2 * min(anyhow, len(before) * chance_of(step, 1))
