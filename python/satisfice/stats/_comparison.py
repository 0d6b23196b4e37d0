"""The one comparison of two arms: its intervals, its verdict, and what would settle it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.stats._arrays import Floats, Labels, as_columns
from satisfice.stats._betting import End, upper_ends
from satisfice.stats._bootstrap import Resamples, resample
from satisfice.stats._planning import NO_DIFFERENCE, cases_needed

BETTER, WORSE, UNCLEAR = "better", "worse", "unclear"
CONFIDENCE = 0.95

Interval = tuple[float, float]


@dataclass(frozen=True, slots=True, eq=False)
class Differences:
    """One arm minus another, case by case. A case is open where its `least` is below its `most`."""

    least: Floats
    most: Floats
    bounds: Interval
    """What one case's difference could be, seen or not."""
    weights: Floats | None = None
    clusters: Labels | None = None
    counts: NDArray[np.uint32] | None = None
    """How many cases each row is, where equal ones were merged."""
    counted: Floats | None = None
    """What to report as the difference, by convention, although it is only a range."""
    estimates: tuple[Floats, Floats] | None = None
    """Stand-ins for `least` and `most` whose means, not values, estimate the difference."""
    heaviest: float | None = None
    """The most that a case or cluster could weigh. With it, the safe interval is a confidence
    sequence, for differences that are looked at again and again."""

    @classmethod
    def known(cls, values: Floats, reach: float, clusters: Labels | None = None) -> Differences:
        """With no open case, and none further than `reach` from zero."""
        return cls(values, values, (-reach, reach), clusters=clusters)

    @property
    def ends(self) -> tuple[Floats, Floats]:
        """The two columns that a verdict must hold for."""
        return self.estimates or (self.least, self.most)

    @property
    def mass(self) -> Floats:
        """The weight of each row's cases together."""
        weights = np.ones(len(self.least)) if self.weights is None else self.weights
        return weights if self.counts is None else weights * self.counts

    def mean(self, values: NDArray[Any]) -> float:
        """Exact in any order of the rows."""
        design = self.weights, self.counts, True
        return resample(as_columns("values", values), None, 1, 0, None, None, 1, *design).means[0]

    def among(self, rows: NDArray[np.bool_]) -> Differences:
        """Only these rows."""

        def kept(values: Any) -> Any:
            return None if values is None else np.asarray(values)[rows]

        columns = (self.weights, self.clusters, self.counts, self.counted)
        estimates = self.estimates and (kept(self.estimates[0]), kept(self.estimates[1]))
        least, most = kept(self.least), kept(self.most)
        weights, clusters, counts, counted = map(kept, columns)
        return Differences(
            least, most, self.bounds, weights, clusters, counts, counted, estimates, self.heaviest
        )


@dataclass(frozen=True, slots=True)
class Comparison:
    """One arm minus another, so that less is better. The default is one that could not be made."""

    n_cases: int = 0
    mean_diff: float | None = None
    """None where it is only a range."""
    ci95: Interval | None = None
    safe_ci95: Interval | None = None
    verdict: str = UNCLEAR
    cases_needed: int | None = None
    verdict_interval: Interval | None = None
    """The safe interval at the verdict's level, which is stricter among several comparisons."""
    mean_diff_range: Interval | None = None
    """The mean with every open case at its best, and at its worst."""
    open_share: float | None = None
    ends: Interval | None = None
    """The means that were judged: the range, or what an audit narrows it to."""

    @property
    def margin(self) -> float:
        """How far from zero a settled difference is at least."""
        return 0.0 if self.verdict == UNCLEAR else min(map(abs, self.verdict_interval or (0.0,)))

    @property
    def hinges_on_unknown(self) -> bool:
        """Whether the sign of the difference depends on how the open cases turn out."""
        low, high = self.ends or (0.0, 0.0)
        return low < high and low <= 0 <= high

    def withheld(self) -> Comparison:
        """With no verdict, for a reason that more cases would not remove."""
        return replace(self, verdict=UNCLEAR, cases_needed=None)

    def row(self, metric: str) -> dict[str, Any]:
        """As a report holds it."""
        keys = ("n_cases", "mean_diff", "ci95", "safe_ci95", "verdict", "cases_needed",
                "verdict_interval", "open_share", "mean_diff_range")  # fmt: skip
        found = {key: getattr(self, key) for key in keys}
        lists = {key: list(value) for key, value in found.items() if isinstance(value, tuple)}
        return {"metric": metric, **found, **lists}


def verdict_level(comparisons: int) -> float:
    """The level at which so many intervals hold all at once (Bonferroni's correction)."""
    return 1 - (1 - CONFIDENCE) / max(comparisons, 1)


def compare(given: Differences, among: int = 1, resamples: int = 2000, seed: int = 0) -> Comparison:
    """Judges the mean difference, as one of `among` comparisons.

    `better` must hold with every open case at its worst, and `worse` with each at its best
    (Manski's bounds).
    """

    def draw(values: Floats) -> Resamples:
        sampling = given.clusters, None, given.weights, given.counts, True
        return resample(
            as_columns("values", values), None, resamples, seed, given.bounds, *sampling
        )

    least, most = given.ends
    highest = draw(most)
    lowest = highest if least is most or np.array_equal(least, most) else draw(least)
    rounding = NO_DIFFERENCE * max(map(abs, highest.bounds[0]))
    low, high = (0.0 if abs(d.means[0]) <= rounding else d.means[0] for d in (lowest, highest))

    def safe(level: float) -> Interval:
        upper = highest.safe(0, level)
        return upper if lowest is highest else (lowest.safe(0, level)[0], upper[1])

    level = verdict_level(among)
    if given.heaviest is None:
        plain = safe(CONFIDENCE)
        strict = plain if among <= 1 else safe(level)
    else:
        plain, strict, times_needed = confidence_sequence(given, level)
    is_known = given.least is given.most or np.array_equal(given.least, given.most)
    whole = low, high
    if given.estimates and not is_known:
        whole = given.mean(given.least), given.mean(given.most)
    found = Comparison(
        highest.cases,
        high if lowest is highest else None,
        (lowest.percentile(0, CONFIDENCE)[0], highest.percentile(0, CONFIDENCE)[1]),
        plain,
        verdict_interval=strict,
        mean_diff_range=whole,
        open_share=0.0 if is_known else given.mean(given.least < given.most),
        ends=(low, high),
    )
    if given.counted is not None and lowest is not highest:
        counted = draw(given.counted)
        mean = 0.0 if abs(counted.means[0]) <= rounding else counted.means[0]
        found = replace(found, mean_diff=mean, ci95=counted.percentile(0, CONFIDENCE))
    if low <= 0 <= high:
        return found
    if strict[1] < 0 or strict[0] > 0:
        return replace(found, verdict=BETTER if high < 0 else WORSE)
    if given.heaviest is None:
        return replace(found, cases_needed=cases_needed(highest if high < 0 else lowest, level))
    needed = max(times_needed * found.n_cases, found.n_cases + 1)
    return replace(found, cases_needed=math.ceil(needed) if math.isfinite(needed) else None)


def confidence_sequence(given: Differences, level: float) -> tuple[Interval, Interval, float]:
    """At 95% and at `level`; and how many such samples would leave out zero at `level`."""

    def ends(values: Floats, bound: float) -> list[End]:
        return upper_ends(
            values, list(dict.fromkeys((CONFIDENCE, level))), bound, given.heaviest or 0.0,
            clusters=given.clusters, weights=given.weights, counts=given.counts,
        )  # fmt: skip

    (least, most), (lowest, highest) = given.ends, given.bounds
    lows, highs = ends(-least, -lowest), ends(most, highest)
    plain, strict = ((0.0 - lows[at].value, highs[at].value) for at in (0, -1))
    return plain, strict, min(lows[-1].times_needed, highs[-1].times_needed)
