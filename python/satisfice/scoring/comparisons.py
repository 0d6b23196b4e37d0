"""Comparisons of a batch's arms, and what may withhold a verdict."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.prevalence import label_weights
from satisfice.scoring.audits import audit_to_settle, decided_at_the_time, is_blocked
from satisfice.scoring.pairs import Pair, between_arms
from satisfice.scoring.scores import Scores
from satisfice.stats._betting import steady_bound
from satisfice.stats._comparison import BETTER, Comparison, Differences, compare
from satisfice.stats._tally import SeparateTallies

COST, ERROR = "total_cost", "error"


class Contrast:
    """One arm against another, or against nothing, as one of `among` comparisons made at once."""

    def __init__(self, scores: Scores, arm: int, other: int | None, among: int = 1) -> None:
        self.scores, self.arm, self.other, self.among = scores, arm, other, among
        self._arms = [arm] if other is None else [arm, other]
        self._pairs: dict[bool, Pair] = {}

    def costs(self) -> Comparison:
        if any(self.scores.unbounded[arm] for arm in self._arms):
            return Comparison()
        return self._judged(COST)

    def errors(self) -> Comparison:
        return self._judged(ERROR)

    @property
    def cases(self) -> NDArray[np.bool_]:
        """Which of the batch's cases are compared."""
        tally = self.scores.tally
        if isinstance(tally, SeparateTallies):
            return np.logical_or.reduce([tally.arms[arm].shared for arm in self._arms])  # type: ignore[no-any-return]
        return tally.shared

    def pair(self, merged: bool) -> Pair:
        if merged not in self._pairs:
            self._pairs[merged] = Pair(self.scores, self.arm, self.other, merged)
        return self._pairs[merged]

    def differences(self, metric: str = COST, *, by_case: bool = False) -> Differences:
        """A row for each case if `by_case`; otherwise equal cases may share one."""
        scores = self.scores
        bounds, reach = (
            (scores.bounds, scores.worst_case) if metric == COST else (scores.error_bounds, 1.0)
        )
        heaviest = None
        if scores.terms.sequential:
            reach, heaviest = _sequential_limits(scores, metric)
        if isinstance(scores.tally, SeparateTallies) and self.other is not None:
            found = between_arms(scores, self.arm, self.other, bounds, reach)
            return replace(found, heaviest=heaviest)
        merged = not by_case and (metric == ERROR or scores.costs_go_by_kind)
        return replace(self.pair(merged).differences(bounds, reach), heaviest=heaviest)

    def audit_needed(self, found: Comparison) -> dict[str, Any] | None:
        """The audit that would settle this comparison of costs, where open cases block it."""
        scores = self.scores
        is_paired = self.other is not None and not isinstance(scores.tally, SeparateTallies)
        if not (is_paired and scores.has_open_cases and is_blocked(found)):
            return None
        assert self.other is not None
        merged = scores.costs_go_by_kind
        decided = self.pair(merged).of_case(decided_at_the_time(scores) + 1, second=True)
        return audit_to_settle(scores, self.differences(), decided, found, self.among, self.other)

    def doubtful_sources(self) -> list[str]:
        """Those that either arm bought, of the sources whose empty cells may have been misread."""
        return list(dict.fromkeys(s for a in self._arms for s in self.scores.doubtful_sources(a)))

    def _judged(self, metric: str) -> Comparison:
        scores = self.scores
        if not scores.n_cases or not all(scores.runs[arm] for arm in self._arms):
            return Comparison()
        if scores.weights is not None and not all(
            scores.means(scores.weights > 0)[a] for a in self._arms
        ):
            return Comparison()
        found = compare(
            self.differences(metric), self.among, scores.terms.resamples, scores.terms.seed
        )
        looks_better = found.verdict == BETTER or (found.ends or (0, 0))[1] < 0
        fails = any(map(scores.is_failing, self._arms))
        is_barred = looks_better and (fails or self.doubtful_sources())
        return (
            found.withheld() if is_barred or not scores.measured or scores.lacking_labels else found
        )


def _sequential_limits(scores: Scores, metric: str) -> tuple[float, float]:
    """The most that a decision could cost, and that a cluster could weigh, in any planned case."""
    facts, cost_model = scores.terms.sequential, scores.terms.cost_model
    assert facts
    factors = label_weights(scores.terms.prevalence, facts.answers)[0]
    heaviest = facts.heaviest * max(factors.values(), default=1.0)
    if metric == ERROR:
        return 1.0, heaviest
    penalty = max(map(max, cost_model.loss_matrix()))
    known = penalty * facts.largest_stake + cost_model.price_of_all()
    return steady_bound(known, scores.worst_case), heaviest
