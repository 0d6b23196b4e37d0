"""Two arms side by side, case by case, and the differences between them."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.scoring.audits import without_audit
from satisfice.scoring.bounds import KindBounds
from satisfice.scoring.pricing import Floats
from satisfice.scoring.scores import Scores
from satisfice.stats._comparison import Differences
from satisfice.stats._estimators import Sample, between_samples, with_audit
from satisfice.stats._tally import SeparateTallies, Tally

Price = tuple[Floats, Floats]
"""For each kind, what it spent and its penalty."""


class Pair:
    """An arm less another, or less nothing, on the shared cases.

    If `merged`, cases on which both decided alike become one row. That is far quicker, and changes
    no figure; it needs cases with no clusters, and no stakes or bills kept apart unless only errors
    are compared.
    """

    def __init__(self, scores: Scores, arm: int, other: int | None, merged: bool = False) -> None:
        tally = scores.tally
        self.scores, self.arm, self.other = scores, arm, other
        self._rows = None
        if isinstance(tally, SeparateTallies):
            assert other is None
            self._rows = tally.arms[arm].shared[tally.shared]
            tally, arm = tally.arms[arm], 0
        self._tally: Tally = tally
        self._sides = arm, arm if other is None else other
        found = tally.pairs(*self._sides) if merged and scores.clusters is None else None
        self._kinds = found[0] if found else None
        self.counts = found[1] if found else None

    def of_case(self, values: NDArray[Any], *, second: bool = False) -> Floats:
        """For each row, the first arm's value in a table by kind, or the `second` arm's."""
        if self._kinds is not None:
            return values[self._kinds[:, int(second)]].astype(np.float64)
        return self._tally.columns(values).column(self._sides[second]).to_numpy()

    def differences(self, bounds: KindBounds, reach: float) -> Differences:
        """`reach` is the most that one decision could cost."""
        scores, kinds = self.scores, self.scores.block.kinds
        clusters = scores.clusters
        found = Differences(
            *self.extremes(bounds),
            (0.0 if self.other is None else -reach, reach),
            None if scores.weights is None else self.of_case(scores.weights),
            clusters if clusters is None or self._rows is None else clusters[self._rows],
            self.counts,
        )
        if found.least is found.most:
            return found
        if self.other is not None and any(scores.open_runs[a] for a in (self.arm, self.other)):
            # Calls of unknown cost are reported at their reservation.
            least, most = self.extremes(replace(bounds, least_spend=bounds.most_spend))
            found = replace(found, counted=most if np.array_equal(least, most) else None)
        if kinds.audited is None or kinds.today is None or scores.terms.audit_doubt:
            return found
        blind = self.extremes(without_audit(scores, bounds))
        strata = self.of_case(kinds.today.codes).astype(np.intp)
        return with_audit(found, blind, self.of_case(kinds.audited) > 0, strata)

    def extremes(self, bounds: KindBounds) -> tuple[Floats, Floats]:
        """Each row's least and most difference. Both arms meet the same answer, known or not."""
        least, most = self._extremes_by_kind(bounds)
        if bounds.residuals is not None:
            for column in (least,) if least is most else (least, most):
                column += bounds.residuals[self.arm]
                if self.other is not None:
                    column -= bounds.residuals[self.other]
        return least, most

    def _extremes_by_kind(self, bounds: KindBounds) -> tuple[Floats, Floats]:
        spend = bounds.least_spend, bounds.most_spend
        if bounds.is_graded and spend[0] is spend[1]:
            price = spend[0], bounds.penalties[0]
            known = self._minus(price, price, bounds.staked)
            return known, known

        def given(penalties: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
            least, most = zip(spend, penalties, strict=True)
            return self._minus(least, most, bounds.staked), self._minus(most, least, bounds.staked)

        if self.other is None or bounds.truth.min() >= 0:
            return given(bounds.penalties)
        each = (given(bounds.penalties_if(answer)) for answer in bounds.answers)
        least, most = reduce(lambda a, b: (np.minimum(a[0], b[0]), np.maximum(a[1], b[1])), each)
        # Penalties that cancel leave a trace of rounding, which must not pass for an open case.
        noise = 1e-13 * bounds.loss.max() * (self.scores.largest_stake if bounds.staked else 1)
        return np.where(most - least <= noise, most, least), most

    def _minus(self, first: Price, second: Price, staked: bool) -> Floats:
        if self._kinds is not None:
            ours, theirs = self._kinds.T
            own: Floats = first[0][ours] + first[1][ours]
            return own if self.other is None else own - (second[0][theirs] + second[1][theirs])
        a, b = (
            self._tally.columns(*(price if staked else (price[0] + price[1],))).column(side)
            for price, side in zip((first, second), self._sides, strict=True)
        )
        return a.to_numpy() if self.other is None else a.minus(b)


def between_arms(
    scores: Scores, arm: int, other: int, bounds: KindBounds, reach: float
) -> Differences:
    """For arms that were each given their own cases at random."""
    tally = scores.tally
    assert isinstance(tally, SeparateTallies)
    rows = tally.arms[arm].shared | tally.arms[other].shared
    weights, samples = None if scores.weights is None else np.zeros(int(rows.sum())), []
    for side in (arm, other):
        own, alone = tally.arms[side].shared[rows], Pair(scores, side, None)
        samples.append(Sample(own, *alone.extremes(bounds)))
        if weights is not None and scores.weights is not None:
            weights[own] = alone.of_case(scores.weights)
    clusters = None if scores.clusters is None else scores.clusters[rows[tally.shared]]
    return between_samples(samples[0], samples[1], reach, weights, clusters)
